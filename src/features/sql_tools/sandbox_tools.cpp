#include "base/text.h"
#include "base/time.h"
#include "features/sql_tools/tools.h"
#include "query/warehouse/page.h"
#include "query/warehouse/sandbox/sandboxes.h"
#include "toolkit/paging.h"
#include "toolkit/queries.h"

namespace assay::sql_tools {
namespace {

using mcp::Argument;
using mcp::Call;
using mcp::Risk;
using mcp::Tool;

template <class Arguments>
Argument<Arguments> id_argument() {
  return Argument<Arguments>("sandbox_id", &Arguments::sandbox_id,
                             "The sandbox's name: letters, digits, _ and -.")
      .required();
}

struct NewSandboxArguments {
  std::string sandbox_id;
  std::string sql;
  std::string table_name = "data";
  std::string source;
  std::string database;
  json::Object params;
  json::Object inputs;
};

Tool create_sandbox(const warehouse::Warehouse& warehouse, warehouse::Sandboxes& sandboxes) {
  using A = Argument<NewSandboxArguments>;
  return mcp::make_tool<NewSandboxArguments>(
      {.name = "create_simulation_sandbox",
       .title = "Copy data into a writable sandbox",
       .toolset = "sandbox",
       .role = Role::kAnalyst,
       .risk = Risk::kServerStateWrite,
       .description = "Copy a query's whole result into a private sandbox, for a what-if "
                      "simulation. query_sandbox can update the copy; the source never changes.",
       .example = R"({"sandbox_id": "closures", "source_query": "SELECT iata, city FROM )"
                  R"(airports WHERE state = 'TX'"})"},
      {id_argument<NewSandboxArguments>(),
       A("source_query", &NewSandboxArguments::sql, "The read-only query to copy.").required(),
       A("table_name", &NewSandboxArguments::table_name, "The copy's name in the sandbox."),
       toolkit::database_argument<NewSandboxArguments>(),
       toolkit::source_argument<NewSandboxArguments>(),
       A("params", &NewSandboxArguments::params, "Values for {name:Type} placeholders, by name."),
       toolkit::using_argument<NewSandboxArguments>()},
      [&warehouse, &sandboxes](const NewSandboxArguments& arguments, Call& call) {
        const warehouse::Copied copied =
            sandboxes.create(arguments.sandbox_id, arguments.table_name,
                             toolkit::admit(warehouse, toolkit::request_of(arguments), call),
                             call.caller, warehouse.timed_for_background(call.context));
        return toolkit::describe_copy(
            {{"sandbox_id", arguments.sandbox_id}, {"table", arguments.table_name}}, copied,
            warehouse.limits().reply_bytes);
      });
}

struct SandboxQueryArguments {
  std::string sandbox_id;
  std::string sql;
  std::int64_t max_rows = 200;
};

json::Fields query(const warehouse::Warehouse& warehouse, warehouse::Sandboxes& sandboxes,
                   const SandboxQueryArguments& arguments, Call& call) {
  call.trail = {{"sql", arguments.sql},
                {"source", "sandbox:" + abbreviate(arguments.sandbox_id, 128)}};
  const auto outcome = sandboxes.run(arguments.sandbox_id, arguments.sql, arguments.max_rows,
                                     call.caller, call.context);
  if (const auto* result = std::get_if<warehouse::Result>(&outcome)) {
    toolkit::note_receipt(result->receipt, call);
    return warehouse::first_page(*result, warehouse.limits().reply_bytes);
  }
  const auto& change = std::get<warehouse::Change>(outcome);
  warehouse::note_tables(call.trail, {}, change.origins);
  return json::Object{
      {"columns", json::Array()},
      {"types", json::Array()},
      {"rows", json::Array()},
      {"row_count", 0},
      {"truncated", false},
      {"rows_affected", change.rows_affected ? json::Value(*change.rows_affected) : json::Value()},
      {"warnings", json::strings(change.warnings)}};
}

Tool query_sandbox(const warehouse::Warehouse& warehouse, warehouse::Sandboxes& sandboxes) {
  return mcp::make_tool<SandboxQueryArguments>(
      {.name = "query_sandbox",
       .title = "Read or change a sandbox",
       .toolset = "sandbox",
       .role = Role::kAnalyst,
       .risk = Risk::kServerStateWrite,
       .description = "Run one ClickHouse SQL statement in a sandbox: SELECT, INSERT, UPDATE, "
                      "DELETE, or CREATE, ALTER or DROP of a table or view. "
                      "A write happens whole or not at all.",
       .example = R"({"sandbox_id": "closures", "sql": "DELETE FROM data WHERE city = )"
                  R"('Houston'"})"},
      {id_argument<SandboxQueryArguments>(),
       Argument<SandboxQueryArguments>("sql", &SandboxQueryArguments::sql, "One statement.")
           .required(),
       toolkit::max_rows_argument<SandboxQueryArguments>(warehouse)},
      std::bind_front(query, std::cref(warehouse), std::ref(sandboxes)));
}

json::Object describe_sandbox(const warehouse::Sandboxes::Summary& sandbox,
                              std::size_t reply_bytes) {
  constexpr std::size_t kNamedTables = 20;
  json::Array tables;
  std::uint64_t bytes = 0;
  for (const warehouse::Snapshot::Table& table : sandbox.snapshot.tables) {
    bytes += table.bytes;
    if (tables.size() == kNamedTables) continue;
    tables.push_back(json::Object{
        {"name", table.name},
        {"row_count", table.blob_key.empty() ? json::Value() : json::Value(table.row_count)}});
  }
  return {{"sandbox_id", sandbox.id},
          {"tables", std::move(tables)},
          {"table_count", sandbox.snapshot.tables.size()},
          {"bytes", bytes},
          {"source_query", abbreviate(sandbox.request.sql, reply_bytes / 16)},
          {"source", sandbox.request.source},
          {"created_at", format_instant(sandbox.created_at)},
          {"last_used_at", format_instant(sandbox.used_at)}};
}

Tool list_sandboxes(const warehouse::Warehouse& warehouse, warehouse::Sandboxes& sandboxes) {
  return mcp::make_tool<toolkit::PageArguments>(
      {.name = "list_sandboxes",
       .title = "List sandboxes",
       .toolset = "sandbox",
       .role = Role::kAnalyst,
       .risk = Risk::kReadOnly,
       .description = "List your sandboxes, with their tables and sizes.",
       .example = R"({})"},
      {toolkit::page_token_argument<toolkit::PageArguments>()},
      [&warehouse, &sandboxes](const toolkit::PageArguments& arguments, Call& call) {
        const std::size_t reply_bytes = warehouse.limits().reply_bytes;
        json::Array entries;
        for (const warehouse::Sandboxes::Summary& sandbox : sandboxes.list(call.caller))
          entries.push_back(describe_sandbox(sandbox, reply_bytes));
        return toolkit::with_page({},
                                  toolkit::sorted_page("sandboxes", std::move(entries),
                                                       "sandbox_id", arguments.page_token),
                                  {}, reply_bytes);
      });
}

struct DestroyArguments {
  std::string sandbox_id;
};

Tool destroy_sandbox(warehouse::Sandboxes& sandboxes) {
  return mcp::make_tool<DestroyArguments>(
      {.name = "destroy_sandbox",
       .title = "Destroy a sandbox",
       .toolset = "sandbox",
       .role = Role::kAnalyst,
       .risk = Risk::kServerStateWrite,
       .description = "Remove a sandbox and its data. destroyed is false when there was none.",
       .example = R"({"sandbox_id": "closures"})"},
      {id_argument<DestroyArguments>()},
      [&sandboxes](const DestroyArguments& arguments, Call& call) {
        return json::Object{{"sandbox_id", abbreviate(arguments.sandbox_id, 128)},
                            {"destroyed", sandboxes.destroy(arguments.sandbox_id, call.caller)}};
      });
}

}  // namespace

void add_sandbox_tools(mcp::Registry& registry, const warehouse::Warehouse& warehouse,
                       warehouse::Sandboxes& sandboxes) {
  for (const auto make : {create_sandbox, query_sandbox, list_sandboxes})
    registry.add(make(warehouse, sandboxes));
  registry.add(destroy_sandbox(sandboxes));
}

}  // namespace assay::sql_tools
