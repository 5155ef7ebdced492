#include "features/policy/reader.h"

#include <fmt/core.h>

#include <set>

#include "base/config/schema.h"
#include "base/file.h"
#include "base/nearest.h"
#include "base/text.h"
#include "base/yaml/reader.h"
#include "features/policy/conditions.h"
#include "features/policy/names.h"
#include "features/policy/schema.h"
#include "server/auth/accounts.h"

namespace assay::policy {
namespace {

using Fields = yaml::Reader::Fields;

// Nothing may be left empty or be misspelt, since a rule that then did nothing would go unnoticed.
class PolicyReader {
 public:
  PolicyReader(const std::string& file, std::span<const KnownSource> sources)
      : yaml_(file), file_name_(fs::path(file).filename()), sources_(sources) {}

  Document read(const YAML::Node& root) && {
    Fields fields = filled(root, "a policy", config::keys_of(policy_schema()));
    if (fields.empty()) throw yaml_.fault(root, "the policy is empty", "For none, write rules: []");
    if (fields.contains("groups")) read_groups(fields["groups"]);
    if (fields.contains("rules")) {
      for (const YAML::Node& rule : list(fields["rules"], "rules")) read_rule(rule);
    }
    if (fields.contains("limits")) {
      for (const YAML::Node& limit : list(fields["limits"], "limits")) read_limit(limit);
    }
    if (fields.contains("security_context")) read_context_types(fields["security_context"]);
    if (fields.contains("attributes")) read_attributes(fields["attributes"]);
    if (fields.contains("claims")) {
      for (const auto& [name, key, path] : entries(fields["claims"], "claims", trimmed))
        document_.claims[attribute_name(key)] = text(path, "a claim's name");
    }
    return std::move(document_);
  }

 private:
  struct Entry {
    std::string name;
    YAML::Node key;
    YAML::Node value;
  };

  static std::string trimmed(std::string_view text) { return std::string(trim(text)); }

  void check_has_value(const YAML::Node& key, const YAML::Node& value) const {
    if (value.IsNull())
      throw yaml_.fault(key, abbreviate(key.Scalar()) + " has no value",
                        "Give it one, or take it out. An empty list is written [].");
  }

  Fields filled(const YAML::Node& node, std::string_view what,
                const std::vector<std::string>& keys) const {
    Fields fields = yaml_.fields_of(node, what, keys);
    for (const auto& entry : node) check_has_value(entry.first, entry.second);
    return fields;
  }

  std::string text(const YAML::Node& node, std::string_view what) const {
    std::string found = trimmed(yaml_.text(node, what));
    if (found.empty()) throw yaml_.fault(node, fmt::format("{} is empty", what));
    return found;
  }

  std::vector<YAML::Node> list(const YAML::Node& node, std::string_view what) const {
    if (!node.IsSequence())
      throw yaml_.fault(node, fmt::format("{} must be a list, with a - before each item", what));
    std::vector<YAML::Node> items;
    for (const YAML::Node& item : node) items.push_back(item);
    return items;
  }

  std::vector<YAML::Node> one_or_list(const YAML::Node& node, std::string_view what) const {
    return node.IsScalar() ? std::vector<YAML::Node>(1, node) : list(node, what);
  }

  // Of a mapping whose keys are the author's own. `plain` gives the form in which they are
  // compared.
  std::vector<Entry> entries(const YAML::Node& node, std::string_view what,
                             std::string (*plain)(std::string_view)) const {
    if (!node.IsMap())
      throw yaml_.fault(node, fmt::format("{} must be written as name: value", what));
    std::vector<Entry> all;
    std::set<std::string> seen;
    for (const auto& entry : node) {
      std::string name = plain(text(entry.first, "a name"));
      if (!seen.insert(name).second)
        throw yaml_.fault(entry.first, abbreviate(name) + " is set twice");
      check_has_value(entry.first, entry.second);
      all.push_back({std::move(name), entry.first, entry.second});
    }
    return all;
  }

  std::string subject_name(const YAML::Node& node) const {
    std::string name = auth::plain_name(text(node, "a role, a group or a caller"));
    if (is_built_in_name(name) || document_.policy.groups.contains(name)) return name;
    std::vector<std::string> known = fixed_names();
    for (const auto& group : document_.policy.groups) known.push_back(group.first);
    throw yaml_.fault(node, abbreviate(name) + " is no role, group or caller",
                      nearest_hint(name, known) +
                          " A group must be listed under groups. A caller is token:NAME, "
                          "user:EMAIL or jwt:NAME, in full.");
  }

  std::vector<std::string> subject_names(const YAML::Node& node, std::string_view what) const {
    std::vector<std::string> names;
    for (const YAML::Node& item : one_or_list(node, what)) names.push_back(subject_name(item));
    return names;
  }

  void read_groups(const YAML::Node& node) {
    const std::vector<Entry> groups = entries(node, "groups", auth::plain_name);
    for (const auto& [name, key, members] : groups) {
      if (is_built_in_name(name) || contains(name, ':'))
        throw yaml_.fault(key, "a group cannot be named " + abbreviate(name),
                          "That is how a role or a caller is written.");
      document_.policy.groups[name];
    }
    for (const auto& [name, key, members] : groups)
      document_.policy.groups[name] = subject_names(members, "a group");
  }

  std::string attribute_name(const YAML::Node& key) const {
    std::string name = text(key, "a name");
    if (is_one_of(name, {kCallerAttribute, kCallerNameAttribute}))
      throw yaml_.fault(key, name + " is each caller's own, and cannot be set");
    if (document_.is_list.contains(name)) return name;
    // Were it misspelt, a claim of the right name would be used in its place.
    std::vector<std::string> used;
    used.reserve(document_.is_list.size());
    for (const auto& each : document_.is_list) used.push_back(each.first);
    throw yaml_.fault(key, "no rule's rows use the attribute " + abbreviate(name),
                      nearest_hint(name, used));
  }

  void read_context_types(const YAML::Node& node) {
    for (const auto& [name, key, value] : entries(node, "security_context", trimmed)) {
      const std::string type = text(value, "an attribute's type");
      if (!is_one_of(type, {"text", "number", "boolean", "list"}))
        throw yaml_.fault(value, name + " must be text, number, boolean or list");
      if (document_.is_list.emplace(name, type == "list").first->second != (type == "list"))
        throw yaml_.fault(key, name + " is used both as a list and as one value");
      document_.context_types[attribute_name(key)] = type;
    }
  }

  void read_attributes(const YAML::Node& node) {
    for (const Entry& holder : entries(node, "attributes", auth::plain_name)) {
      Document::Attributes& own = document_.attributes[subject_name(holder.key)];
      for (const auto& [name, key, value] : entries(holder.value, "attributes", trimmed)) {
        std::vector<std::string>& values = own[attribute_name(key)];
        if (value.IsSequence() && !document_.is_list.at(name))
          throw yaml_.fault(key, name + " is a list, but a rule takes it as one value",
                            fmt::format("In rows, write IN {{{}:Array(String)}}.", name));
        for (const YAML::Node& item : one_or_list(value, "an attribute with several values"))
          values.push_back(text(item, "an attribute's value"));
      }
    }
  }

  std::string source_name(const YAML::Node& node) const {
    const std::string name = text(node, "source");
    std::vector<std::string> names;
    for (const KnownSource& source : sources_) {
      if (equals_ignoring_case(source.name, name)) return source.name;
      names.push_back(source.name);
    }
    throw yaml_.fault(node, "there is no source " + abbreviate(name), nearest_hint(name, names));
  }

  // What rules and limits share.
  template <class Made>
  Made read_head(const YAML::Node& node, Fields& fields) {
    Made made;
    made.place = fmt::format("{}:{}", file_name_, node.Mark().line + 1);
    made.name = fields.contains("name") ? text(fields["name"], "name") : made.place;
    if (fields.contains("name") && !rule_names_.insert(made.name).second)
      throw yaml_.fault(fields["name"], "another rule is named " + abbreviate(made.name));
    if (fields.contains("to")) made.to = subject_names(fields["to"], "to");
    if (made.to.empty())
      throw yaml_.fault(node, "to must name someone", "For everyone, write to: [\"*\"]");
    if (fields.contains("source")) made.source = source_name(fields["source"]);
    return made;
  }

  std::map<std::string, Treatment> read_columns(const YAML::Node& node) const {
    const std::vector<std::string> treatments = {"hash", "mask", "deny"};
    std::map<std::string, Treatment> columns;
    for (const auto& [name, key, value] : entries(node, "columns", to_lower)) {
      const std::string word = to_lower(text(value, "a column's treatment"));
      const auto found = std::ranges::find(treatments, word);
      if (found == treatments.end())
        throw yaml_.fault(value, abbreviate(word) + " is no treatment of a column",
                          "Choose hash, mask or deny.");
      columns[name] = static_cast<Treatment>(found - treatments.begin());
    }
    if (columns.empty()) throw yaml_.fault(node, "columns is empty");
    return columns;
  }

  void note_attribute(const YAML::Node& node, const sql::Placeholder& placeholder) {
    const bool is_list = takes_list(placeholder);
    if (document_.is_list.emplace(placeholder.name, is_list).first->second != is_list)
      throw yaml_.fault(node, placeholder.name + " is used both as a list and as one value");
  }

  std::string read_rows(const YAML::Node& node, const std::string& named_source) {
    std::string rows = text(node, "rows");
    const bool has_listed = std::ranges::any_of(sources_, &KnownSource::is_listed);
    for (const KnownSource& source : sources_) {
      if (named_source.empty() ? has_listed && !source.is_listed : source.name != named_source)
        continue;
      std::vector<sql::Placeholder> placeholders;
      try {
        placeholders = check_condition(rows, *source.dialect);
      } catch (const Error& error) {
        throw yaml_.fault(node, std::string("rows ") + error.what(), error.hint());
      }
      for (const sql::Placeholder& placeholder : placeholders) note_attribute(node, placeholder);
    }
    return rows;
  }

  std::string read_table(const YAML::Node& node) const {
    std::string table = text(node, "table");
    if (table.starts_with('.') || table.ends_with('.') ||
        table.find_first_of("\"`") != std::string::npos)
      throw yaml_.fault(node, "table must be a name or database.name, without SQL's quotes",
                        "A * stands for any text.");
    return table;
  }

  void read_rule(const YAML::Node& node) {
    Fields fields = filled(node, "a rule", rule_keys_);
    Rule rule = read_head<Rule>(node, fields);
    if (fields.contains("table") == fields.contains("function"))
      throw yaml_.fault(node, "a rule must have either table or function");
    if (fields.contains("table")) rule.table = read_table(fields["table"]);
    if (fields.contains("function")) rule.function = text(fields["function"], "function");
    if (fields.contains("columns")) rule.columns = read_columns(fields["columns"]);
    if (fields.contains("rows")) rule.rows = read_rows(fields["rows"], rule.source);
    rule.denies = fields.contains("deny");
    if (rule.denies && !fields["deny"].as<bool>(false))
      throw yaml_.fault(fields["deny"], "deny can only be true",
                        "A rule only takes away. It cannot give back what another takes.");
    const bool hides = rule.denies || !rule.columns.empty() || !rule.rows.empty();
    if (hides && !rule.function.empty())
      throw yaml_.fault(node,
                        "a rule for a function permits it, and takes no columns, rows or deny");
    if (!hides && contains(rule.table + rule.function, '*'))
      throw yaml_.fault(node, "a rule with a * needs columns, rows or deny",
                        "To permit a view or a function, name it in full.");
    document_.policy.rules.push_back(std::move(rule));
  }

  template <class Number>
  std::optional<Number> positive(Fields& fields, const std::string& key) const {
    if (!fields.contains(key)) return std::nullopt;
    const auto number = parse_number<Number>(fields[key].IsScalar() ? fields[key].Scalar() : "");
    if (number && *number > 0 && *number <= 1'000'000'000) return number;
    throw yaml_.fault(fields[key],
                      fmt::format("{} must be a {}number above 0, and at most 1000000000", key,
                                  std::is_integral_v<Number> ? "whole " : ""));
  }

  void read_limit(const YAML::Node& node) {
    Fields fields = filled(node, "a limit", limit_keys_);
    auto rule = read_head<LimitRule>(node, fields);
    rule.limits = {.max_scan_gb = positive<double>(fields, "max_scan_gb"),
                   .daily_scan_gb = positive<double>(fields, "daily_scan_gb"),
                   .min_group_size = positive<std::int64_t>(fields, "min_group_size")};
    if (!rule.limits.max_scan_gb && !rule.limits.daily_scan_gb && !rule.limits.min_group_size)
      throw yaml_.fault(node, "a limit needs max_scan_gb, daily_scan_gb or min_group_size");
    document_.policy.limits.push_back(std::move(rule));
  }

  yaml::Reader yaml_;
  std::string file_name_;  // Callers see a rule's place, so it has no folders.
  std::span<const KnownSource> sources_;
  std::vector<std::string> rule_keys_ = config::keys_of(rule_schema());
  std::vector<std::string> limit_keys_ = config::keys_of(limit_schema());
  std::set<std::string> rule_names_;
  Document document_;
};

}  // namespace

Document read_policy(const YAML::Node& root, const std::string& file,
                     std::span<const KnownSource> sources) {
  return PolicyReader(file, sources).read(root);
}

Document read_policy_file(const std::string& text, const std::string& file,
                          std::span<const KnownSource> sources) {
  const yaml::Reader reader(file);
  std::optional<YAML::Node> root;
  for (const YAML::Node& document : reader.documents(text)) {
    if (document.IsNull()) continue;
    if (root) throw reader.fault(document, "a second YAML document starts", "Take out the ---.");
    root.emplace(document);
  }
  return read_policy(root.value_or(YAML::Node(YAML::NodeType::Map)), file, sources);
}

}  // namespace assay::policy
