#include "features/reports/tools/recorder.h"

#include "base/log.h"
#include "base/text.h"
#include "features/reports/gates/discipline.h"

namespace assay::reports {
namespace {

using mcp::CallRecord;

json::Value field(const CallRecord& record, std::string_view name) {
  for (const json::Fields::Field& each : record.result.fields()) {
    if (each.name != name) continue;
    const auto* tree = std::get_if<json::Value>(&each.content);
    return tree != nullptr ? *tree : json::parse(std::get<std::string>(each.content));
  }
  return nullptr;
}

json::Array list(const CallRecord& record, std::string_view name) {
  json::Value value = field(record, name);
  return value.is_array() ? std::move(value.get_array()) : json::Array();
}

void note_query(const json::Object& trail, json::Object& facts) {
  if (const json::Value* tables = trail.if_contains("tables")) {
    json::Array& all =
        facts.contains("tables") ? facts["tables"].as_array() : facts["tables"].emplace_array();
    all.insert(all.end(), tables->as_array().begin(), tables->as_array().end());
  }
  if (!trail.contains("sql")) return;
  const QueryTraits traits = traits_of(json::text_of(trail.at("sql")));
  if (traits.is_statistical) facts["is_statistical"] = true;
  if (traits.is_correlation) facts["is_correlation"] = true;
}

void note_queries(const CallRecord& record, json::Object& facts) {
  const json::Object& trail = record.trail;
  if (is_one_of(record.tool_name, {"get_result", "explain_query"})) return;
  const bool explores = record.tool->info.toolset != "reports";
  if (const json::Value* batch = trail.if_contains("statements");
      batch != nullptr && batch->is_array()) {
    std::int64_t ran = 0;
    for (const json::Value& query : batch->get_array()) {
      if (json::member(query, "result_id").is_null()) continue;
      note_query(query.as_object(), facts);
      ++ran;
    }
    if (explores) facts["queries"] = ran;
  } else if (trail.contains("sql") && (trail.contains("result_id") || trail.contains("query_id"))) {
    note_query(trail, facts);
    if (explores) facts["queries"] = 1;
    if (trail.contains("result_id")) facts["result_id"] = trail.at("result_id");
  }
}

void note_discovery(const CallRecord& record, bool has_dbt, json::Object& facts) {
  const std::string_view tool = record.tool_name;
  if (is_one_of(tool, {"find", "preflight_analytics_request"})) {
    facts["route"] = field(record, "route");
    facts["mode"] = field(record, "mode");
  }
  if (is_one_of(tool, {"find", "search_data"}) ||
      (!has_dbt && is_one_of(tool, {"list_tables", "describe_table"})))
    facts["discovered"] = json::Object();
  if (is_one_of(tool, {"search_models", "discover_models"})) {
    json::Object found;
    json::Array detailed;
    for (const json::Value& hit : list(record, "results"))
      found[json::text_of(json::member(hit, "name"))] = json::member(hit, "module");
    for (const json::Value& hit : list(record, "details"))
      detailed.push_back(json::member(hit, "name"));
    facts["discovered"] = std::move(found);
    facts["detailed"] = std::move(detailed);
  }
  if (is_one_of(tool, {"get_model_details", "get_relevant_columns"}))
    facts["detailed"] = json::Array(1, json::member(record.arguments, "model_name"));
  if (tool != "describe_table") return;
  const json::Array table(1, json::member(record.arguments, "table"));
  facts["tables"] = table;
  if (!has_dbt) facts["detailed"] = table;
}

json::Object facts_of(const CallRecord& record, bool has_dbt) {
  json::Object facts;
  for (const char* key : {"unmet_gates", "figures", "report_id"}) {
    if (record.trail.contains(key)) facts[key] = record.trail.at(key);
  }
  if (record.error != nullptr) {
    facts["error"] = code_name(record.error->code());
    return facts;
  }
  note_queries(record, facts);
  note_discovery(record, has_dbt, facts);
  if (record.trail.contains("excluded")) facts["excluded"] = record.trail.at("excluded");
  if (record.tool_name == "log_reasoning" && field(record, "logged") == true)
    facts["note"] = record.arguments;
  if (record.tool_name == "verify_numbers") {
    json::Array& passed = facts["claims"].emplace_array();
    for (json::Value& claim : list(record, "results")) {
      if (claim.at("status") == "pass") passed.push_back(std::move(claim));
    }
  }
  return facts;
}

}  // namespace

void Recorder::record(const CallRecord& record) {
  if (record.tool == nullptr || record.tool->info.risk == mcp::Risk::kAppOnly) return;
  try {
    trace_.add(
        record.peer.caller,
        {.analysis = std::string(utf8_prefix(
             json::text_of(json::member(record.arguments, "analysis_id")), Trace::kMaxNameBytes)),
         .tool = std::string(record.tool_name),
         .microseconds = static_cast<std::int64_t>(record.seconds * 1e6),
         .succeeded = record.error == nullptr,
         .facts = facts_of(record, has_dbt_)});
  } catch (const Error& error) {
    // system_status must still answer when the store is what is broken.
    log::debug(std::string("A step was not traced: ") + error.what());
  }
}

}  // namespace assay::reports
