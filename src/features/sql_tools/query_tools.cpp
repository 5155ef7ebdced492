#include "base/text.h"
#include "features/sql_tools/tools.h"
#include "query/warehouse/page.h"
#include "toolkit/paging.h"
#include "toolkit/queries.h"

namespace assay::sql_tools {
namespace {

using mcp::Argument;
using mcp::Call;
using mcp::Listing;
using mcp::Risk;
using mcp::Tool;

struct QueryArguments {
  std::string sql;
  std::string source;
  std::string database;
  json::Object params;
  json::Object inputs;
  std::int64_t max_rows = 100;
  std::string as_of;
  bool final = true;
};

Tool execute_query(const warehouse::Warehouse& warehouse) {
  const std::string_view dialect = warehouse.common_dialect();
  return mcp::make_tool<QueryArguments>(
      {.name = "execute_query",
       .title = "Run a SQL query",
       .toolset = "query",
       .listing = Listing::kWithCore,
       .role = Role::kAnalyst,
       .risk = Risk::kReadOnly,
       .description =
           fmt::format("Run one read-only {} and get its rows, with a result_id that is their "
                       "receipt. Compute totals in SQL: when truncated is true, the rows are not "
                       "the whole answer. Decimals and very large integers come as exact strings.",
                       dialect.empty() ? "SQL statement, in its source's dialect,"
                                       : std::string(dialect) + " SQL statement"),
       .example = R"({"sql": "SELECT origin, count() AS flights FROM flights GROUP BY origin )"
                  R"(ORDER BY flights DESC LIMIT 5"})"},
      toolkit::statement_arguments<QueryArguments>(
          {toolkit::max_rows_argument<QueryArguments>(warehouse)}),
      [&warehouse](const QueryArguments& arguments, Call& call) {
        return toolkit::execute(warehouse, toolkit::request_of(arguments), arguments.max_rows,
                                call);
      });
}

struct SampleArguments {
  std::string table;
  std::string database;
  std::string source;
  std::int64_t limit = 5;
};

Tool get_sample_data(const warehouse::Warehouse& warehouse) {
  return mcp::make_tool<SampleArguments>(
      {.name = "get_sample_data",
       .title = "Preview a table",
       .toolset = "schema",
       .listing = Listing::kWithCore,
       .core_priority = mcp::CorePriority::kBrowsing,
       .role = Role::kAnalyst,
       .risk = Risk::kReadOnly,
       .description = "Get a few example rows of a table, to see how its values are written. They "
                      "are not a random sample.",
       .example = R"({"table": "flights", "limit": 3})"},
      {toolkit::table_argument<SampleArguments>(), toolkit::database_argument<SampleArguments>(),
       toolkit::source_argument<SampleArguments>(),
       Argument<SampleArguments>("limit", &SampleArguments::limit, "Rows to return.")
           .between(1, 20)},
      [&warehouse](const SampleArguments& arguments, Call& call) {
        const warehouse::Source& source = warehouse.source(arguments.source, call.context);
        const sql::TableName table =
            source.table(arguments.database, arguments.table, warehouse.timed(call.context));
        const engine::Dialect& dialect = source.engine->dialect();
        return toolkit::execute(
            warehouse,
            {.sql =
                 dialect.with_limit("SELECT * FROM " + dialect.quote_table(table), arguments.limit),
             .source = source.name},
            arguments.limit, call);
      });
}

struct ResultArguments {
  std::string result_id;
  std::string page_token;
};

Tool get_result(const warehouse::Warehouse& warehouse) {
  return mcp::make_tool<ResultArguments>(
      {.name = "get_result",
       .title = "Read a stored result",
       .toolset = "query",
       .listing = Listing::kWithCore,
       .role = Role::kViewer,
       .risk = Risk::kReadOnly,
       .activity = mcp::Activity::kInspection,
       .description =
           "Read the receipt of an earlier result: its rows as stored, page by page, with the SQL, "
           "tables and time that made them. Runs no query.",
       .example = R"({"result_id": "r_8d0bf08efadb608b"})"},
      {Argument<ResultArguments>("result_id", &ResultArguments::result_id, "From an earlier reply.")
           .required(),
       toolkit::page_token_argument<ResultArguments>()},
      [&warehouse](const ResultArguments& arguments, Call& call) {
        const warehouse::Result result =
            warehouse.recall(arguments.result_id, call.caller, call.context);
        toolkit::note_receipt(result.receipt, call);
        return warehouse::receipt_page(result, arguments.page_token,
                                       warehouse.limits().reply_bytes);
      });
}

Tool delete_result(const warehouse::Warehouse& warehouse) {
  return mcp::make_tool<ResultArguments>(
      {.name = "delete_result",
       .title = "Delete a stored result",
       .toolset = "query",
       .role = Role::kViewer,
       .risk = Risk::kServerStateWrite,
       .description = "Delete one of your stored results. An admin may delete anyone's. A report "
                      "that cites it keeps its own copy of the rows, which delete_report removes.",
       .example = R"({"result_id": "r_8d0bf08efadb608b"})"},
      {Argument<ResultArguments>("result_id", &ResultArguments::result_id, "From an earlier reply.")
           .required()},
      [&warehouse](const ResultArguments& arguments, Call& call) {
        warehouse.receipts().remove(arguments.result_id, call.caller);
        call.trail["result_id"] = arguments.result_id;
        return json::Object{{"result_id", arguments.result_id}, {"deleted", true}};
      });
}

json::Object explain(const warehouse::Warehouse& warehouse, const QueryArguments& arguments,
                     Call& call) {
  const warehouse::Result result = warehouse.explain(
      toolkit::admit(warehouse, toolkit::request_of(arguments), call), call.caller);
  const warehouse::Receipt& receipt = result.receipt;
  call.trail["result_id"] = receipt.id;
  const std::size_t reply_bytes = warehouse.limits().reply_bytes;
  json::Object reply = {{"sql", abbreviate(arguments.sql, reply_bytes / 8)},
                        {"database", receipt.database},
                        {"lines", json::Array()},
                        {"truncated", receipt.truncated},
                        {"result_id", receipt.id},
                        {"warnings", json::strings(receipt.warnings)}};
  toolkit::ReplyBudget budget(reply_bytes, reply);
  const json::Value rows = json::parse(warehouse::rows_as_array(result.rows));
  for (const json::Value& row : rows.as_array()) {
    if (budget.add(reply["lines"],
                   row.as_array().size() == 1 ? row.at(0) : json::Value(json::write(row))))
      continue;
    reply["truncated"] = true;
    reply["warnings"].as_array().emplace_back(
        "The rest of the plan did not fit this reply. get_result has it.");
    break;
  }
  return reply;
}

Tool explain_query(const warehouse::Warehouse& warehouse) {
  return mcp::make_tool<QueryArguments>(
      {.name = "explain_query",
       .title = "Show a query's plan",
       .toolset = "query",
       .listing = Listing::kWithCore,
       .core_priority = mcp::CorePriority::kDiagnostic,
       .role = Role::kAnalyst,
       .risk = Risk::kReadOnly,
       .activity = mcp::Activity::kInspection,
       .description = "Show the engine's execution plan for a SELECT, to see why it is slow or "
                      "what it would read.",
       .example = R"({"sql": "SELECT avg(delay) FROM flights WHERE origin = 'SFO'"})"},
      toolkit::statement_arguments<QueryArguments>(),
      std::bind_front(explain, std::cref(warehouse)));
}

json::Object validate(const warehouse::Warehouse& warehouse, const QueryArguments& arguments,
                      Call& call) {
  guard::check_size(arguments.sql);
  json::Object verdict = {
      {"valid", false},
      {"safe_select", false},
      {"engine", warehouse.source(arguments.source, call.context).engine->name()},
      {"tables", json::Array()},
      {"reason", nullptr}};
  try {
    const warehouse::Admitted query =
        toolkit::admit(warehouse, toolkit::request_of(arguments), call);
    verdict["safe_select"] = true;
    verdict["tables"] = json::strings(query.tables());
    warehouse.dry_run(query);
    verdict["valid"] = true;
  } catch (const Error& error) {
    // These errors say nothing about the SQL.
    using enum ErrorCode;
    if (contains(std::array{kTimeout, kCancelled, kUnavailable, kInternal}, error.code())) throw;
    verdict["reason"] = error.what();
    verdict["code"] = code_name(error.code());
    verdict["hint"] = error.hint();
    call.trail["verdict"] = code_name(error.code());
  }
  return verdict;
}

Tool validate_sql(const warehouse::Warehouse& warehouse) {
  return mcp::make_tool<QueryArguments>(
      {.name = "validate_sql",
       .title = "Check SQL without running it",
       .toolset = "query",
       .listing = Listing::kWithCore,
       .core_priority = mcp::CorePriority::kDiagnostic,
       .role = Role::kAnalyst,
       .risk = Risk::kReadOnly,
       .description = "Check a statement's syntax, safety, names and types without running it. "
                      "safe_select says "
                      "that the guard admits it, valid that it also resolves, and reason why not.",
       .example = R"({"sql": "SELECT avg(delay) FROM flights"})"},
      toolkit::statement_arguments<QueryArguments>(),
      std::bind_front(validate, std::cref(warehouse)));
}

}  // namespace

void add_query_tools(mcp::Registry& registry, const warehouse::Warehouse& warehouse) {
  for (const auto make :
       {get_sample_data, execute_query, get_result, delete_result, validate_sql, explain_query})
    registry.add(make(warehouse));
}

}  // namespace assay::sql_tools
