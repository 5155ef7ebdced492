#include "query/policy/access.h"

#include <algorithm>

#include "base/hash.h"
#include "base/text.h"

namespace assay::policy {
namespace {

bool is_for(const std::vector<std::string>& to, const Subject& subject) {
  return std::ranges::any_of(
      to, [&](const std::string& name) { return name == "*" || subject.names.contains(name); });
}

bool is_on(std::string_view named_source, std::string_view source) {
  return named_source.empty() || equals_ignoring_case(named_source, source);
}

bool fits(std::string_view text, std::string_view pattern) {
  if (!contains(pattern, '*')) return equals_ignoring_case(text, pattern);
  std::string like;
  for (const char letter : pattern) {
    if (letter == '%' || letter == '_' || letter == '\\') like += '\\';
    like += letter == '*' ? '%' : letter;
  }
  return sql::matches_like(text, like);
}

bool hides_something(const Rule& rule) {
  return rule.denies || !rule.columns.empty() || !rule.rows.empty();
}

void treat(std::map<std::string, Treatment>& columns,
           const std::map<std::string, Treatment>& more) {
  for (const auto& [name, treatment] : more) {
    Treatment& kept = columns.emplace(name, treatment).first->second;
    kept = std::max(kept, treatment);
  }
}

void add_used_attributes(json::Object& used, const Rule& rule, const Subject& subject) {
  for (const auto& attribute : subject.attributes) {
    if (uses_attribute(rule.rows, attribute.key())) used[attribute.key()] = attribute.value();
  }
}

template <class Number, class Pick>
void keep_strictest(std::optional<Number>& kept, const std::optional<Number>& given, Pick pick) {
  if (given) kept = pick(kept.value_or(*given), *given);
}

}  // namespace

void TableView::narrow(const TableView& other) {
  is_denied = is_denied || other.is_denied;
  treat(columns, other.columns);
  rows.insert(other.rows.begin(), other.rows.end());
  for (const auto& attribute : other.attributes) attributes[attribute.key()] = attribute.value();
  for (const Rule* rule : other.rules) {
    if (!contains(rules, rule)) rules.push_back(rule);
  }
}

bool uses_attribute(std::string condition, std::string_view name) {
  std::erase_if(condition, is_space);
  return condition.find("{" + std::string(name) + ":") != std::string::npos;
}

bool matches(const Rule& rule, std::string_view source, const sql::TableName& table) {
  return !rule.table.empty() && is_on(rule.source, source) &&
         fits(contains(rule.table, '.') ? table.text() : table.table, rule.table);
}

Access::Access(const Policy& policy, Subject subject) : subject_(std::move(subject)) {
  const auto applies = [this](const auto& rule) { return is_for(rule.to, subject_); };
  std::ranges::copy_if(policy.rules, std::back_inserter(rules_), applies);
  std::ranges::copy_if(policy.limits, std::back_inserter(limits_), applies);

  json::Array hidden;
  for (const Rule& rule : rules_) {
    json::Object columns;
    for (const auto& [name, treatment] : rule.columns) columns[name] = static_cast<int>(treatment);
    json::Object used;
    add_used_attributes(used, rule, subject_);
    hidden.push_back(json::Array{rule.source, rule.table, rule.function, std::move(columns),
                                 rule.rows, std::move(used), rule.denies});
  }
  for (const LimitRule& rule : limits_) {
    if (rule.limits.min_group_size)
      hidden.push_back(json::Array{rule.source, *rule.limits.min_group_size});
  }
  if (!hidden.empty()) key_ = sha256(json::write(hidden));
}

bool Access::restricts(std::string_view source) const {
  return std::ranges::any_of(rules_, [&](const Rule& rule) {
    return hides_something(rule) && is_on(rule.source, source);
  });
}

TableView Access::view(std::string_view source, const sql::TableName& table) const {
  TableView view;
  for (const Rule& rule : rules_) {
    if (!matches(rule, source, table)) continue;
    view.is_denied = view.is_denied || rule.denies;
    treat(view.columns, rule.columns);
    if (!rule.rows.empty()) view.rows.insert(rule.rows);
    add_used_attributes(view.attributes, rule, subject_);
    view.rules.push_back(&rule);
  }
  return view;
}

bool Access::names_table(std::string_view source, const sql::TableName& table) const {
  return std::ranges::any_of(rules_, [&](const Rule& rule) {
    // A bare name may be meant for a table in another database.
    const bool is_exact = contains(rule.table, '.') || !hides_something(rule);
    return is_exact && !rule.may_lack_columns && !contains(rule.table, '*') &&
           matches(rule, source, table);
  });
}

bool Access::names_function(std::string_view source, std::string_view function) const {
  const std::string_view bare = function.substr(function.rfind('.') + 1);
  return std::ranges::any_of(rules_, [&](const Rule& rule) {
    return is_on(rule.source, source) && (equals_ignoring_case(rule.function, function) ||
                                          equals_ignoring_case(rule.function, bare));
  });
}

Limits Access::limits(std::string_view source) const {
  Limits all;
  for (const LimitRule& rule : limits_) {
    if (!is_on(rule.source, source)) continue;
    keep_strictest(all.max_scan_gb, rule.limits.max_scan_gb, std::ranges::min);
    keep_strictest(all.daily_scan_gb, rule.limits.daily_scan_gb, std::ranges::min);
    keep_strictest(all.min_group_size, rule.limits.min_group_size, std::ranges::max);
  }
  return all;
}

}  // namespace assay::policy
