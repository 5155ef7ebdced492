#include "features/alerts/rule.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"

namespace assay::alerts {

const char* name_of(Tier tier) {
  return std::array{"fast", "normal", "slow"}.at(static_cast<std::size_t>(tier));
}

std::int64_t minutes_of(Tier tier) {
  return std::array{1, 15, 60}.at(static_cast<std::size_t>(tier));
}

Tier tier_named(std::string_view name) {
  for (const Tier tier : kTiers) {
    if (equals_ignoring_case(trim(name), name_of(tier))) return tier;
  }
  throw Error(ErrorCode::kInvalidArgument, "tier must be fast, normal or slow.",
              "They are swept every 1, 15 and 60 minutes.")
      .about("tier");
}

std::string Rule::subject() const {
  return sha256(
      json::write(json::Array{condition.sql, condition.source, condition.database, condition.metric,
                              json::strings(condition.by), condition.params, is_aggregate}));
}

// Users' stores hold this shape: add to it, and never rename.
json::Object Rule::describe() const {
  json::Object spec = {{"kind", condition.metric.empty() ? "sql" : "metric"}};
  for (const auto& [key, text] : {std::pair("query", &condition.sql),
                                  {"source", &condition.source},
                                  {"database", &condition.database},
                                  {"expr", &condition.expr},
                                  {"metric", &condition.metric}}) {
    if (!text->empty()) spec[key] = *text;
  }
  if (!condition.by.empty()) spec["by"] = json::strings(condition.by);
  if (!condition.params.empty()) spec["params"] = condition.params;
  if (condition.threshold)
    spec.insert(
        {{"threshold", json::parse(condition.threshold->text())}, {"compare", condition.compare}});
  return {{"name", name},
          {"description", description},
          {"category", json::string_or_null(category)},
          {"condition_spec", std::move(spec)},
          {"fire_policy",
           json::Object{{"consecutive_n", consecutive}, {"cooldown_secs", cooldown_seconds}}},
          {"action_spec",
           json::Object{{"operator", webhook ? "webhook" : "log"},
                        {"host", json::string_or_null(webhook ? webhook->server.host : "")},
                        {"message", json::string_or_null(message)},
                        {"notify_recovery", notifies_recovery},
                        {"notify_errors", notifies_errors}}},
          {"cardinality", is_aggregate ? "aggregate" : "per_entity"},
          {"fan_out_cap", fan_out_cap}};
}

}  // namespace assay::alerts
