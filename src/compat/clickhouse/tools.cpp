#include "compat/clickhouse/tools.h"

#include <fmt/core.h>

#include "compat/clickhouse/metadata.h"

namespace assay::compat::clickhouse {
namespace {

using mcp::Argument;
using mcp::Call;
using warehouse::Result;
using warehouse::Warehouse;

json::Object text_result(const std::string& text) {
  return {{"result", text}};
}

Error reworded(const Error& error, const Warehouse& warehouse) {
  if (error.code() == ErrorCode::kTimeout)
    return {error.code(),
            fmt::format("Query timed out after {} seconds", warehouse.limits().timeout_seconds)};
  // assay's hints name tools that this profile lacks.
  const bool names_tool = std::ranges::any_of(
      std::array{"describe_table", "system_status"},
      [&](const char* tool) { return error.hint().find(tool) != std::string::npos; });
  return {error.code(), std::string("Query execution failed: ") + error.what(),
          names_tool ? "" : error.hint()};
}

void note(const Result& result, Call& call) {
  call.trail["tables"] = json::strings(result.receipt.tables);
  call.trail["result_id"] = result.receipt.id;
}

struct QueryArguments {
  std::string query;
  json::Object params;
};

// The reply's text, with as many whole rows as fit `max_bytes`.
std::string rows_text(const Result& result, std::size_t max_bytes) {
  const warehouse::Receipt& receipt = result.receipt;
  const auto write = [&](std::string_view lines, bool is_cut) {
    json::Fields reply;
    reply.add("columns", warehouse::column_fields(receipt.columns, &engine::Column::name))
        .add_text("rows", warehouse::rows_as_array(lines));
    if (is_cut) reply.add("truncated", true).add("max_result_bytes", max_bytes);
    if (!receipt.warnings.empty()) reply.add("warnings", json::strings(receipt.warnings));
    return reply.write();
  };
  const std::string_view lines = result.rows;
  if (write({}, receipt.truncated).size() + lines.size() <= max_bytes)
    return write(lines, receipt.truncated);
  const std::size_t row_bytes = max_bytes - std::min(max_bytes - 1, write({}, true).size());
  return write(lines.substr(0, lines.rfind('\n', row_bytes - 1) + 1), true);
}

json::Object run_query(const Warehouse& warehouse, const QueryArguments& arguments, Call& call) {
  call.trail["sql"] = arguments.query;
  try {
    const Result result = warehouse.execute(
        warehouse.admit(
            {.sql = arguments.query, .params = arguments.params, .has_client_times = true},
            call.context),
        warehouse.limits().max_rows, call.caller);
    note(result, call);
    return text_result(rows_text(result, warehouse.limits().reply_bytes));
  } catch (const Error& error) {
    throw reworded(error, warehouse);
  }
}

// A list of rows has no place to say that it was cut, so one that was is an error.
std::string objects_text(const Result& result, std::size_t max_bytes) {
  const std::vector<std::string> names = engine::distinct_names(result.receipt.columns);
  std::string text = "[";
  for (std::string_view lines = result.rows; !lines.empty() && text.size() <= max_bytes;) {
    const json::Value row = json::parse(lines.substr(0, lines.find('\n')));
    lines.remove_prefix(lines.find('\n') + 1);
    json::Object named;
    for (std::size_t index = 0; index < names.size(); ++index) named[names[index]] = row.at(index);
    if (text.size() > 1) text += ',';
    json::write(text, named);
  }
  if (result.receipt.truncated || text.size() >= max_bytes)
    throw Error(ErrorCode::kTooLarge, fmt::format("The result is larger than {} bytes.", max_bytes),
                "Aggregate it, or add a LIMIT.");
  return text + "]";
}

}  // namespace

void add_server_tools(mcp::Registry& registry, const Warehouse& warehouse, bool may_write) {
  registry.add(mcp::make_tool<mcp::NoArguments>(
      {.name = "list_databases",
       .title = "List databases",
       .toolset = "clickhouse",
       .listing = mcp::Listing::kAlways,
       .role = Role::kAnalyst,
       .risk = mcp::Risk::kReadOnly,
       .description = "List the names of the ClickHouse server's databases.",
       .example = R"({})",
       .answers_in_text = true},
      {}, [&warehouse](const mcp::NoArguments& /*arguments*/, Call& call) {
        return text_result(json::write(
            database_names(warehouse.source({}, call.context), warehouse.timed(call.context))));
      }));

  using T = Argument<TableSearch>;
  registry.add(mcp::make_tool<TableSearch>(
      {.name = "list_tables",
       .title = "List tables",
       .toolset = "clickhouse",
       .listing = mcp::Listing::kAlways,
       .role = Role::kAnalyst,
       .risk = mcp::Risk::kReadOnly,
       .description =
           "List a database's tables, page by page, with each one's engine, keys, size, definition "
           "and columns.",
       .example = R"({"database": "default", "like": "%flight%"})",
       .answers_in_text = true},
      {T("database", &TableSearch::database, "The database to look in.").required(),
       T("like", &TableSearch::like, "Only names that match this LIKE pattern."),
       T("not_like", &TableSearch::not_like, "No names that match this LIKE pattern."),
       T("page_token", &TableSearch::page_token,
         "next_page_token from the previous reply, with the same filters."),
       T("page_size", &TableSearch::page_size, "Most tables a page.").between(1, std::nullopt),
       T("include_detailed_columns", &TableSearch::include_detailed_columns,
         "Add each table's columns.")},
      [&warehouse](const TableSearch& search, Call& call) {
        return text_result(
            json::write(table_page(warehouse.source({}, call.context), search,
                                   warehouse.limits().reply_bytes, warehouse.timed(call.context))));
      }));

  using Q = Argument<QueryArguments>;
  registry.add(mcp::make_tool<QueryArguments>(
      {.name = "run_query",
       .title = "Run a SQL query",
       .toolset = "clickhouse",
       .listing = mcp::Listing::kAlways,
       .role = Role::kAnalyst,
       .risk = may_write ? mcp::Risk::kExternalWrite : mcp::Risk::kReadOnly,
       .description =
           fmt::format("Run one {}ClickHouse SQL statement, and get its columns and rows. If "
                       "truncated is true, they are not the whole answer.",
                       may_write ? "" : "read-only "),
       .example = R"({"query": "SELECT origin, count() AS flights FROM flights GROUP BY )"
                  R"(origin ORDER BY flights DESC LIMIT 5"})",
       .answers_in_text = true},
      {Q("query", &QueryArguments::query, "The SQL.").required(),
       Q("params", &QueryArguments::params, "Values for {name:Type} placeholders, by name.")},
      std::bind_front(run_query, std::cref(warehouse))));
}

void add_chdb_tool(mcp::Registry& registry, const Warehouse& warehouse,
                   ChdbSource::Options options) {
  registry.add(mcp::make_tool<QueryArguments>(
      {.name = "run_chdb_select_query",
       .title = "Query files with embedded ClickHouse",
       .toolset = "clickhouse",
       .listing = mcp::Listing::kAlways,
       .role = Role::kAnalyst,
       .risk = mcp::Risk::kReadOnly,
       .description =
           "Run one read-only SQL statement on embedded ClickHouse, and get its rows as objects. "
           "file() reads the served data folders; "
           "url() and s3() read the hosts that the operator has listed.",
       .example = R"x({"query": "SELECT count() AS airports FROM file('airports.csv')"})x",
       .answers_in_text = true},
      {Argument<QueryArguments>("query", &QueryArguments::query, "The SQL.").required()},
      [&warehouse, chdb = std::make_shared<ChdbSource>(warehouse, std::move(options))](
          const QueryArguments& arguments, Call& call) {
        call.trail["sql"] = arguments.query;
        try {
          const Result result = chdb->execute(arguments.query, call.caller, call.context);
          note(result, call);
          return text_result(objects_text(result, warehouse.limits().reply_bytes));
        } catch (const Error& error) {
          call.trail["verdict"] = code_name(error.code());
          return text_result(json::write(json::Object{
              {"status", "error"}, {"message", reworded(error, warehouse).with_hint()}}));
        }
      }));
}

}  // namespace assay::compat::clickhouse
