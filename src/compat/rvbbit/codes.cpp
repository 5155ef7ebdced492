#include "base/text.h"
#include "compat/rvbbit/tools.h"

namespace assay::compat::rvbbit {
namespace {

// For each tool, what goes before _FAILED in its error code.
constexpr auto kActions = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"metric", "METRIC"},
    {"edit_metric", "EDIT"},
    {"edit_cube", "EDIT"},
    {"materialize_metric", "MATERIALIZE"},
    {"pivot", "PIVOT"},
    {"compare", "COMPARE"},
    {"cube_pivot", "CUBE_PIVOT"},
    {"refresh_cube", "REFRESH"},
    {"propose_metric", "PROPOSE"},
    {"propose_cube", "PROPOSE"},
    {"refine_proposal", "REFINE"},
    {"withdraw_proposal", "WITHDRAW"},
    {"set_category", "SET_CATEGORY"},
    {"set_alert_enabled", "ALERT_CONTROL"},
    {"set_alert_cadence", "CADENCE"},
    {"set_alerts_enabled", "KILLSWITCH"},
    {"mute_alert", "MUTE"},
    {"unmute_alert", "UNMUTE"},
    {"run_alert_sweep", "SWEEP"},
    {"run_alert_worker", "WORKER"},
    {"ask_brain", "ASK_BRAIN"},
    {"brain_ingest", "INGEST"},
    {"brain_grant", "GRANT"},
    {"brain_exclude", "EXCLUDE"},
    {"brain_set_doc_roles", "SET_DOC_ROLES"},
});

std::string code_of_topic(std::string_view topic, ErrorCode code) {
  if (topic == "document") return "NOT_VISIBLE";
  if (topic == "artifact") return "ARTIFACT_NOT_FOUND";
  if (topic == "pivot") return "PIVOT_TOO_LARGE";
  if (topic == "batch") return "TOO_MANY_QUERIES";
  if (code == ErrorCode::kNotFound && is_one_of(topic, {"metric", "cube", "proposal", "alert"}))
    return to_upper(topic) + "_NOT_FOUND";
  if (is_one_of(topic, {"grain", "axes", "measure", "aggregate", "tier", "path", "queries",
                        "result_mode"}))
    return "BAD_" + to_upper(topic);
  return {};
}

}  // namespace

std::string code_for(std::string_view tool, const Error& error) {
  using enum ErrorCode;
  const ErrorCode code = error.code();
  if (is_one_of(tool, {"run_sql", "run_sql_multi"})) {
    if (error.topic() == "as_of") return "BAD_AS_OF";
    if (code == kNotFound || code == kInvalidSql) return "INVALID_SQL";
  }
  if (std::string own = code_of_topic(error.topic(), code); !own.empty()) return own;
  if (code == kNotAllowed) return "NOT_AUTHORIZED";
  if (code == kNotReadOnly) return "NOT_SELECT";
  for (const auto& [name, action] : kActions) {
    if (name == tool) return std::string(action) + "_FAILED";
  }
  if (code == kNotFound) return tool == "describe_table" ? "TABLE_NOT_FOUND" : "NOT_FOUND";
  return code == kInvalidArgument ? "INVALID_ARGUMENT" : "EXCEPTION";
}

}  // namespace assay::compat::rvbbit
