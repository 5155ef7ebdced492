#pragma once

#include <functional>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/call_context.h"
#include "base/json.h"
#include "query/policy/policy.h"
#include "query/sql/names.h"

namespace assay::policy {

// Whom a policy is applied to.
struct Subject {
  std::set<std::string> names;  // Each that `to` may call them by: their role, groups and own name.
  json::Object attributes;      // The values of the placeholders in `rows`.
};

// What one caller may see of one table.
struct TableView {
  bool is_denied = false;
  std::map<std::string, Treatment> columns;  // By name, in lower case.
  std::set<std::string> rows;                // Conditions that all hold.
  json::Object attributes;                   // The caller's, as far as `rows` uses them.
  std::vector<const Rule*> rules;            // Valid while their Access is.

  bool hides_nothing() const { return !is_denied && columns.empty() && rows.empty(); }
  // Adds what `other` hides.
  void narrow(const TableView& other);
};

bool uses_attribute(std::string condition, std::string_view name);

bool matches(const Rule& rule, std::string_view source, const sql::TableName& table);

// The part of one version of a policy that bears on one caller. It never changes.
class Access {
 public:
  Access() = default;  // Hides nothing.
  Access(const Policy& policy, Subject subject);

  const Subject& subject() const { return subject_; }
  const std::vector<Rule>& rules() const { return rules_; }
  const std::vector<LimitRule>& limit_rules() const { return limits_; }
  // Whether any rule hides something of `source`.
  bool restricts(std::string_view source) const;
  // By the rules that match the table itself. Enforcer::view() adds those that it inherits.
  TableView view(std::string_view source, const sql::TableName& table) const;
  // Whether a rule names the table, or the function, without a *.
  bool names_table(std::string_view source, const sql::TableName& table) const;
  bool names_function(std::string_view source, std::string_view function) const;
  // The strictest of each.
  Limits limits(std::string_view source) const;
  // Equal for callers who see the same, and empty when nothing is hidden. A cache of anything that
  // a policy could hide is keyed by it.
  const std::string& key() const { return key_; }

 private:
  Subject subject_;
  std::vector<Rule> rules_;
  std::vector<LimitRule> limits_;
  std::string key_;
};

// The access of a call's caller, under the policy in force. Never null, and thread-safe. Without a
// caller, the rules for "*" apply.
using AccessNow = std::function<std::shared_ptr<const Access>(const CallContext&)>;

}  // namespace assay::policy
