#include "query/policy/kept_views.h"

#include <algorithm>

#include "base/hash.h"
#include "base/text.h"

namespace assay::policy {
namespace {

// Equal for two callers if the condition lets the same rows through for both.
std::string digest_of(const std::string& condition, const json::Object& attributes) {
  std::map<std::string, std::string> used;
  for (const auto& attribute : attributes) {
    const std::string name(attribute.key());
    if (uses_attribute(condition, name)) used[name] = json::write(attribute.value());
  }
  json::Array whole;
  whole.emplace_back(condition);
  for (const auto& [name, value] : used) whole.push_back(json::strings(std::array{name, value}));
  return sha256(json::write(whole));
}

// 0 stands for a column that is shown.
std::int64_t rank_of(Treatment treatment) {
  return static_cast<std::int64_t>(treatment) + 1;
}

template <class Test>
std::string name_of_rule(const TableView& view, Test test) {
  const auto found = std::ranges::find_if(view.rules, test);
  if (found != view.rules.end()) return (*found)->name;
  return view.rules.empty() ? "" : view.rules.front()->name;
}

}  // namespace

// Users' stores hold this shape: add to it, and never rename.
json::Object encode_views(const Applied& applied, std::string_view maker) {
  if (!applied.access || applied.access->key().empty()) return {};
  json::Object tables;
  std::vector<std::string> rules;
  for (const auto& [table, view] : applied.views) {
    json::Object columns;
    for (const auto& [name, treatment] : view.columns) columns[name] = rank_of(treatment);
    json::Array rows;
    for (const std::string& condition : view.rows)
      rows.emplace_back(digest_of(condition, view.attributes));
    tables[table.text()] = json::Object{{"columns", std::move(columns)}, {"rows", std::move(rows)}};
    if (const auto found = applied.effects.find(table); found != applied.effects.end())
      tables[table.text()].as_object()["effects"] =
          json::strings(std::vector(found->second.begin(), found->second.end()));
    for (const Rule* rule : view.rules) {
      if (!contains(rules, rule->name)) rules.push_back(rule->name);
    }
  }
  return {{"access", applied.access->key()},
          {"maker", maker},
          {"rules", json::strings(rules)},
          {"tables", std::move(tables)}};
}

void add_group_size_rules(json::Object& encoded, const Access& access, std::int64_t size) {
  std::vector<std::string> rules = KeptViews(encoded).rules();
  for (const LimitRule& rule : access.limit_rules()) {
    if (rule.limits.min_group_size == size && !contains(rules, rule.name))
      rules.push_back(rule.name);
  }
  encoded["rules"] = json::strings(rules);
}

void forget_maker(json::Object& encoded) {
  encoded.erase("maker");
}

bool KeptViews::is_made_by(std::string_view caller) const {
  return !caller.empty() && record_.text("maker") == caller;
}

std::vector<std::string> KeptViews::effects(const sql::TableName& table) const {
  return json::Record(json::member(record_["tables"], table.text())).texts("effects");
}

std::map<std::string, Treatment> KeptViews::columns(const sql::TableName& table) const {
  std::map<std::string, Treatment> treated;
  const json::Record then(json::member(record_["tables"], table.text()));
  for (const auto& column : then.object("columns"))
    treated[column.key()] = static_cast<Treatment>(column.value().to_number<int>() - 1);
  return treated;
}

bool KeptViews::hid_rows_of(const sql::TableName& table) const {
  return !json::Record(json::member(record_["tables"], table.text())).texts("rows").empty();
}

KeptViews::Difference KeptViews::compare(const sql::TableName& table, const TableView& now) const {
  const json::Record then(json::member(record_["tables"], table.text()));
  Difference difference;
  std::vector<std::string> unmatched = then.texts("rows");
  for (const std::string& condition : now.rows) {
    if (std::erase(unmatched, digest_of(condition, now.attributes)) > 0) continue;
    difference.rule_that_hides_rows =
        name_of_rule(now, [&](const Rule* rule) { return rule->rows == condition; });
  }
  difference.had_fewer_rows = !unmatched.empty();

  const json::Record ranks(then["columns"]);
  for (const auto& column : now.columns) {
    if (ranks.integer(column.first) >= rank_of(column.second)) continue;
    difference.more_hidden[column.first] = name_of_rule(now, [&](const Rule* rule) {
      const auto found = rule->columns.find(column.first);
      return found != rule->columns.end() && found->second == column.second;
    });
  }
  for (const auto& column : then.object("columns")) {
    const auto found = now.columns.find(std::string(column.key()));
    if (found == now.columns.end() || rank_of(found->second) < ranks.integer(column.key()))
      difference.less_hidden.emplace(column.key());
  }
  return difference;
}

}  // namespace assay::policy
