#include "features/sql_metrics/tools/common.h"

#include "base/time.h"

namespace assay::sql_metrics {

void add_verdict(json::Object& reply, const std::optional<Verdict>& verdict) {
  const Verdict given = verdict.value_or(Verdict());
  reply["status"] = json::string_or_null(given.status);
  reply["verdict"] =
      given.error.empty()
          ? given.row
          : json::Object{{"ok", nullptr}, {"status", given.status}, {"error", given.error}};
  reply["check_result_id"] = json::string_or_null(given.result_id);
}

json::Object observation_entry(const Observation& observation) {
  const json::Record& facts = observation.facts;
  return {{"observation_id", observation.id},
          {"metric_name", observation.metric},
          {"metric_version", facts["version"]},
          {"value", facts["value"]},
          {"params", facts["params"]},
          {"status", facts["status"]},
          {"verdict",
           facts["error"].is_null()
               ? facts["verdict"]
               : json::Object{{"ok", nullptr}, {"status", "error"}, {"error", facts["error"]}}},
          {"trigger", facts["trigger"]},
          {"data_as_of", format_instant(observation.data_time)},
          {"snapshot_at", instant_or_null(facts.integer("snapshot_time"))},
          {"observed_at", format_instant(facts.integer("observed_at"))},
          {"result_id", facts["result_id"]}};
}

}  // namespace assay::sql_metrics
