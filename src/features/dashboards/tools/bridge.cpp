#include <fmt/core.h>

#include <cmath>

#include "base/text.h"
#include "base/time.h"
#include "features/dashboards/tools/context.h"
#include "server/mcp/item.h"
#include "toolkit/queries.h"

namespace assay::dashboards {
namespace {

using mcp::Call;

// A result with each row as an object, which is how pages written for RVBBIT read it.
json::Object named_rows(const warehouse::Result& result, const json::Value& as_of) {
  const warehouse::Receipt& receipt = result.receipt;
  const std::vector<std::string> names = engine::distinct_names(receipt.columns);
  json::Array columns;
  for (const std::string& name : names)
    columns.push_back(json::Object{{"name", name}, {"type", receipt.columns[columns.size()].type}});
  json::Value rows = json::parse(warehouse::rows_as_array(result.rows));
  for (json::Value& row : rows.as_array()) {
    json::Object named;
    for (std::size_t at = 0; at < names.size(); ++at) named[names[at]] = std::move(row.at(at));
    row = std::move(named);
  }
  return {{"columns", std::move(columns)},
          {"rows", std::move(rows)},
          {"row_count", receipt.row_count},
          {"truncated", receipt.truncated},
          {"elapsed_ms", std::round(receipt.elapsed_seconds * 1000)},
          {"as_of_applied", as_of},
          {"result_id", receipt.id},
          {"sql", receipt.sql},
          {"warnings", json::strings(receipt.warnings)}};
}

// A stored result is its reader's own, and may hold rows that the page's author could not read.
json::Object page_inputs(json::Object inputs) {
  for (const auto& entry : inputs) {
    const json::Value& inner = json::member(entry.value(), "using");
    if (!json::member(entry.value(), "sql").is_string() ||
        !(inner.is_null() || inner.is_object()) ||
        !json::member(entry.value(), "result_id").is_null()) {
      throw Error(ErrorCode::kNotAllowed, "In a page, each part of using is an object with sql.",
                  "A page cannot read a stored result.");
    }
    if (inner.is_object()) page_inputs(inner.get_object());
  }
  return inputs;
}

json::Object run_sql(const warehouse::Warehouse& warehouse, const json::Object& arguments,
                     Call& call) {
  using mcp::field;
  if (call.caller.role < Role::kAnalyst)
    throw Error(ErrorCode::kNotAllowed, "This page sends SQL, which the role viewer may not.",
                "Ask for the role analyst, or for a page that uses metrics.");
  const json::Record given = mcp::read_item(
      "A page's query", arguments,
      {field("sql", mcp::ValueType::kString, true), field("as_of"), field("source"),
       field("database"), field("params", mcp::ValueType::kObject),
       field("using", mcp::ValueType::kObject), field("limit", mcp::ValueType::kInteger)});
  const warehouse::Admitted query = toolkit::admit(warehouse,
                                                   {.sql = given.text("sql"),
                                                    .source = given.text("source"),
                                                    .database = given.text("database"),
                                                    .params = given.object("params"),
                                                    .inputs = page_inputs(given.object("using")),
                                                    .as_of = given.text("as_of")},
                                                   call);
  const warehouse::Result result = warehouse.execute(
      query, given.integer("limit") > 0 ? given.integer("limit") : warehouse.limits().max_rows,
      call.caller);
  call.trail["result_id"] = result.receipt.id;
  json::Object reply = named_rows(result, given["as_of"]);
  reply["engine"] = warehouse.source(result.receipt.source).engine->name();
  return reply;
}

json::Object run_metric(const warehouse::Warehouse& warehouse, const mcp::Registry& registry,
                        std::string_view tool, const json::Object& arguments, Call& call) {
  if (arguments.contains("as_of") && tool != "metric")
    throw Error(ErrorCode::kInvalidArgument, fmt::format("{} cannot read the past.", tool),
                "Clear the date.")
        .about("as_of");
  if (arguments.contains("research_project_id"))
    throw Error(ErrorCode::kNotAllowed, "A page cannot add to a research project.");
  json::Object reply = registry.invoke(tool, arguments, call);
  if (tool == "metric") return reply;
  return named_rows(warehouse.recall(std::string(json::text_of(reply.at("result_id"))), call.caller,
                                     call.context),
                    nullptr);
}

json::Object run(const warehouse::Warehouse& warehouse, const mcp::Registry& registry,
                 std::string_view name, const json::Object& arguments, Call& call) {
  if (name == "run_sql") return run_sql(warehouse, arguments, call);
  if (!is_one_of(name, {"metric", "query_metrics", "run_query"}) ||
      registry.find_tool(name) == nullptr)
    throw Error(
        ErrorCode::kNotAllowed, fmt::format("A page cannot call {}.", abbreviate(name)),
        "It has run_sql, run_sql_multi, metric, and with models query_metrics and run_query.");
  return run_metric(warehouse, registry, name, arguments, call);
}

}  // namespace

json::Object ask_for_page(DashboardContext& feature, const mcp::Registry& registry,
                          const Dashboard& dashboard, std::string_view tool,
                          const json::Object& arguments, Call& call) {
  const Stopwatch stopwatch;
  const std::string own_role = call.caller.database_role;
  call.caller = dashboard.runs_as(call.caller);
  call.context = call.context.on_behalf_of(call.caller);
  const bool has_owners_role = call.caller.database_role != own_role;
  if (has_owners_role) call.trail["as_database_role"] = call.caller.database_role;
  const auto log = [&](const json::Value& rows, const Error* error) {
    if (dashboard.slug.empty()) return;
    const json::Record trail(call.trail);
    const json::Record given(arguments);
    feature.dashboards.log(
        dashboard.slug,
        {{"ts", format_instant(unix_milliseconds())},
         {"version", dashboard.version},
         {"caller", call.caller.id},
         {"ok", error == nullptr},
         {"error", json::string_or_null(error == nullptr ? "" : abbreviate(error->what(), 500))},
         {"rows", rows},
         {"ms", std::round(stopwatch.seconds() * 1000)},
         {"sql", abbreviate(tool == "run_sql" ? given.text("sql") : trail.text("sql"), 4000)},
         {"tables", json::strings(as_named(trail.texts("tables")))},
         {"metrics", tool == "metric" ? json::Array(1, given["name"])
                                      : json::strings(given.texts("metrics"))}},
        call.caller);
  };
  try {
    json::Object reply = run(feature.warehouse, registry, tool, arguments, call);
    const std::vector<std::string> tables = as_named(json::Record(call.trail).texts("tables"));
    reply["tables"] = json::strings(tables);
    if (has_owners_role) reply["as_database_role"] = call.caller.database_role;
    log(reply.contains("row_count") ? reply.at("row_count") : json::Value(1), nullptr);
    return reply;
  } catch (const Error& error) {
    log(nullptr, &error);
    throw;
  }
}

}  // namespace assay::dashboards
