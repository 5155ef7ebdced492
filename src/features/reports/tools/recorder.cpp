#include "features/reports/tools/recorder.h"

#include "base/log.h"
#include "base/text.h"
#include "features/reports/gates/discipline.h"

namespace assay::reports {
namespace {

using mcp::CallRecord;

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
  if (record.tool->info.activity == mcp::Activity::kInspection) return;
  // The queries of a chart or a check are part of the report, and not of exploring the data.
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

void note_results(const json::Object& trail, json::Object& facts) {
  json::Array ids;
  const auto note = [&](const json::Value& id) {
    if (id.is_string()) ids.push_back(id);
  };
  note(json::member(trail, "result_id"));
  if (const json::Array* batch = json::member(trail, "statements").if_array()) {
    for (const json::Value& query : *batch) note(json::member(query, "result_id"));
  }
  if (!ids.empty()) facts["result_ids"] = std::move(ids);
}

void note_discovery(const mcp::Facts& told, bool has_dbt, json::Object& facts) {
  if (told.routing) {
    facts["route"] = told.routing->route;
    facts["mode"] = told.routing->mode;
  }
  if (told.discovered) {
    json::Object& found = facts["discovered"].emplace_object();
    for (const auto& [name, module] : *told.discovered) found[name] = json::string_or_null(module);
  } else if (!has_dbt && (told.lists_tables || !told.described_table.empty())) {
    facts["discovered"] = json::Object();
  }
  if (told.detailed) facts["detailed"] = json::strings(*told.detailed);
  if (told.described_table.empty()) return;
  const json::Array table = json::strings({&told.described_table, 1});
  facts["tables"] = table;
  if (!has_dbt) facts["detailed"] = table;
}

// Users' stores hold these keys: add to them, and never rename.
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
  note_results(record.trail, facts);
  note_discovery(record.facts, has_dbt, facts);
  if (record.trail.contains("excluded")) facts["excluded"] = record.trail.at("excluded");
  if (record.facts.is_note) facts["note"] = record.arguments;
  if (record.facts.passed_claims) facts["claims"] = *record.facts.passed_claims;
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
