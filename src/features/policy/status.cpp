#include "features/policy/status.h"

#include "base/text.h"
#include "base/time.h"
#include "features/policy/subjects.h"

namespace assay::policy {
namespace {

constexpr std::size_t kMostShown = 50;

// It names no denied table or column, and gives no condition: those are hidden too.
json::Object describe_rule(const Rule& rule) {
  json::Object shown = {{"name", rule.name}};
  if (rule.denies) {
    shown["denies_table"] = true;
    return shown;
  }
  if (!rule.source.empty()) shown["source"] = rule.source;
  shown[rule.table.empty() ? "function" : "table"] = rule.table + rule.function;
  if (!rule.columns.empty()) shown["hides_columns"] = true;
  if (!rule.rows.empty()) shown["hides_rows"] = true;
  return shown;
}

json::Object describe_access(const Access& access, const Document& document) {
  json::Array rules;
  std::size_t count = 0;
  for (const Rule& rule : access.rules()) {
    // A dbt project's rules may be for a table that is private.
    if (!rule.may_lack_columns && ++count <= kMostShown) rules.push_back(describe_rule(rule));
  }
  json::Array limits;
  for (const LimitRule& rule : access.limit_rules()) {
    json::Object shown = describe_limits(rule.limits);
    shown["name"] = rule.name;
    if (!rule.source.empty()) shown["source"] = rule.source;
    limits.push_back(std::move(shown));
  }
  return {{"your_groups", json::strings(groups_of(access.subject(), document))},
          {"your_rule_count", count},
          {"your_rules", std::move(rules)},
          {"your_limits", std::move(limits)}};
}

}  // namespace

json::Object describe_limits(const Limits& limits) {
  json::Object shown;
  if (limits.max_scan_gb) shown["max_scan_gb"] = *limits.max_scan_gb;
  if (limits.daily_scan_gb) shown["daily_scan_gb"] = *limits.daily_scan_gb;
  if (limits.min_group_size) shown["min_group_size"] = *limits.min_group_size;
  return shown;
}

json::Value status_of(PolicyInForce& in_force, std::vector<std::string>& problems,
                      const CallContext& context) {
  if (in_force.file() == nullptr) return nullptr;
  json::Object status;
  try {
    const auto version = in_force.file()->current(context);
    if (context.caller() != nullptr && context.caller()->role == Role::kAdmin) {
      const Policy& policy = version->document->policy;
      status = {{"file", in_force.file()->path().string()},
                {"loaded_at", format_instant(version->loaded_at)},
                {"is_current", version->fault.empty()},
                {"groups", policy.groups.size()},
                {"rules", policy.rules.size()},
                {"limits", policy.limits.size()}};
      if (!version->fault.empty()) problems.push_back(version->fault);
    }
    const json::Object own = describe_access(*in_force.access(context), *version->document);
    status.insert(own.begin(), own.end());
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kCancelled) throw;
    problems.push_back(error.with_hint());
  }
  return status;
}

}  // namespace assay::policy
