#include "base/text.h"
#include "base/time.h"
#include "features/sql_tools/tools.h"
#include "query/warehouse/copies/scratch.h"
#include "toolkit/paging.h"
#include "toolkit/queries.h"

namespace assay::sql_tools {
namespace {

using mcp::Argument;
using mcp::Call;
using mcp::Risk;
using mcp::Tool;

json::Object table_fields(const warehouse::Scratch& scratch, const std::string& name) {
  return {
      {"name", name}, {"table", scratch.name_of(name).text()}, {"source", scratch.reader().name}};
}

template <class Arguments>
Argument<Arguments> name_argument() {
  return Argument<Arguments>("name", &Arguments::name,
                             "The table's name: lower-case letters, digits and _.")
      .required();
}

struct CreateArguments {
  std::string name;
  std::string sql;
  std::string source;
  std::string database;
  json::Object params;
  json::Object inputs;
  bool overwrite = false;
  std::string as_of;
};

Tool create_scratch_table(const warehouse::Warehouse& warehouse, warehouse::Scratch& scratch) {
  auto arguments = toolkit::statement_arguments<CreateArguments>(
      {{"overwrite", &CreateArguments::overwrite, "Replace one of the same name."}});
  arguments.insert(arguments.begin(), name_argument<CreateArguments>());
  return mcp::make_tool<CreateArguments>(
      {.name = "create_scratch_table",
       .title = "Keep a result as a table",
       .toolset = "scratch",
       .role = Role::kAnalyst,
       .risk = Risk::kServerStateWrite,
       .description =
           fmt::format("Copy every row of a read-only query into the table {}, which execute_query "
                       "reads with source {}. "
                       "Use it to reuse a costly result, or to join data from two sources.",
                       scratch.name_of("<name>").text(), scratch.reader().name),
       .example = R"({"name": "texas", "sql": "SELECT iata, city FROM airports WHERE state = )"
                  R"('TX'"})"},
      std::move(arguments), [&warehouse, &scratch](const CreateArguments& given, Call& call) {
        const warehouse::Copied copied = scratch.create(
            given.name, toolkit::admit(warehouse, toolkit::request_of(given), call),
            given.overwrite, call.caller, warehouse.timed_for_background(call.context));
        return toolkit::describe_copy(table_fields(scratch, given.name), copied,
                                      warehouse.limits().reply_bytes);
      });
}

Tool list_scratch_tables(const warehouse::Warehouse& warehouse, warehouse::Scratch& scratch) {
  return mcp::make_tool<toolkit::PageArguments>(
      {.name = "list_scratch_tables",
       .title = "List scratch tables",
       .toolset = "scratch",
       .role = Role::kAnalyst,
       .risk = Risk::kReadOnly,
       .description =
           "List the scratch tables, with when each was copied and the SQL that made it.",
       .example = R"({})"},
      {toolkit::page_token_argument<toolkit::PageArguments>()},
      [&warehouse, &scratch](const toolkit::PageArguments& arguments, Call& call) {
        const std::size_t reply_bytes = warehouse.limits().reply_bytes;
        json::Array entries;
        for (const warehouse::Scratch::Table& table : scratch.list(call.caller)) {
          json::Object entry = table_fields(scratch, table.name);
          entry.insert({{"row_count", table.row_count},
                        {"created_at", format_instant(table.created_at)},
                        {"sql", abbreviate(table.request.sql, reply_bytes / 16)},
                        {"copied_from", table.request.source}});
          entries.push_back(std::move(entry));
        }
        return toolkit::with_page(
            {}, toolkit::sorted_page("tables", std::move(entries), "name", arguments.page_token),
            {}, reply_bytes);
      });
}

struct DropArguments {
  std::string name;
};

Tool drop_scratch_table(const warehouse::Warehouse& warehouse, warehouse::Scratch& scratch) {
  return mcp::make_tool<DropArguments>(
      {.name = "drop_scratch_table",
       .title = "Drop a scratch table",
       .toolset = "scratch",
       .role = Role::kAnalyst,
       .risk = Risk::kServerStateWrite,
       .description = "Remove a table that create_scratch_table made.",
       .example = R"({"name": "texas"})"},
      {name_argument<DropArguments>()},
      [&warehouse, &scratch](const DropArguments& arguments, Call& call) {
        scratch.drop(arguments.name, call.caller, warehouse.timed(call.context));
        return json::Object{{"name", arguments.name}, {"dropped", true}};
      });
}

}  // namespace

void add_scratch_tools(mcp::Registry& registry, const warehouse::Warehouse& warehouse,
                       warehouse::Scratch& scratch) {
  for (const auto make : {create_scratch_table, list_scratch_tables, drop_scratch_table})
    registry.add(make(warehouse, scratch));
}

}  // namespace assay::sql_tools
