#pragma once

#include <fmt/core.h>

#include <span>

#include "query/warehouse/copies/file_sink.h"
#include "query/warehouse/jobs.h"
#include "query/warehouse/warehouse.h"
#include "server/mcp/registry.h"
#include "toolkit/paging.h"

// The arguments and steps that tools which run SQL share.
namespace assay::toolkit {

template <class Arguments>
mcp::Argument<Arguments> source_argument() {
  return {"source", &Arguments::source, "If not the default source."};
}

template <class Arguments>
mcp::Argument<Arguments> database_argument() {
  return {"database", &Arguments::database, "For unqualified table names."};
}

template <class Arguments>
mcp::Argument<Arguments> table_argument() {
  return mcp::Argument<Arguments>("table", &Arguments::table, "Table name, or database.table.")
      .required();
}

template <class Arguments>
mcp::Argument<Arguments> as_of_argument() {
  return {"as_of", &Arguments::as_of, "Read cubes as of this ISO 8601 time."};
}

template <class Arguments>
mcp::Argument<Arguments> using_argument() {
  return {
      "using", &Arguments::inputs,
      "Joins sources: named tables for SQL on source local, each {source, sql} or {result_id}."};
}

// The arguments sql, source, database and params, then `further`, and then using, as_of and final
// if `Arguments` has such members. The member for using is `inputs`.
template <class Arguments>
std::vector<mcp::Argument<Arguments>> statement_arguments(
    std::vector<mcp::Argument<Arguments>> further = {}) {
  using A = mcp::Argument<Arguments>;
  further.insert(further.begin(), {A("sql", &Arguments::sql, "One read-only statement.").required(),
                                   source_argument<Arguments>(), database_argument<Arguments>(),
                                   A("params", &Arguments::params,
                                     "Values for {name:Type} placeholders, by name.")});
  if constexpr (requires { &Arguments::inputs; }) further.push_back(using_argument<Arguments>());
  if constexpr (requires { &Arguments::as_of; }) further.push_back(as_of_argument<Arguments>());
  if constexpr (requires { &Arguments::final; }) {
    further.push_back(A("final", &Arguments::final, "false also reads replaced rows."));
  }
  return further;
}

// The request that the statement_arguments() of a call describe.
template <class Arguments>
warehouse::QueryRequest request_of(const Arguments& arguments) {
  warehouse::QueryRequest request{arguments.sql, arguments.source, arguments.database,
                                  arguments.params};
  if constexpr (requires { arguments.inputs; }) request.inputs = arguments.inputs;
  if constexpr (requires { arguments.as_of; }) request.as_of = arguments.as_of;
  if constexpr (requires { arguments.final; }) {
    if (!arguments.final) request.sql = fmt::format("{}\n{}", warehouse::kNoFinalMark, request.sql);
  }
  return request;
}

template <class Arguments>
mcp::Argument<Arguments> max_rows_argument(const warehouse::Warehouse& warehouse) {
  return mcp::Argument<Arguments>(
             "max_rows", &Arguments::max_rows,
             fmt::format("Most rows to return, up to {}.", warehouse.limits().max_rows))
      .between(1, std::nullopt);
}

// The argument `database` of a prompt or a resource, completed from the default source.
mcp::PromptArgument database_argument_with_choices(const warehouse::Warehouse& warehouse);

// Passes `request` through the guard, and leaves its SQL and tables in the call's audit line.
warehouse::Admitted admit(const warehouse::Warehouse& warehouse, warehouse::QueryRequest request,
                          mcp::Call& call);
// Admits and runs `request`, and returns the first page of its rows. The audit line gets the
// result's id too.
json::Fields execute(const warehouse::Warehouse& warehouse, warehouse::QueryRequest request,
                     std::size_t max_rows, mcp::Call& call);

// Leaves the SQL, tables and id of a stored result in the call's audit line.
void note_receipt(const warehouse::Receipt& receipt, mcp::Call& call);

// Adds `using` to a reply, unless it is empty. Beyond `max_bytes`, each part is only named.
void add_inputs(json::Object& reply, json::Object inputs, std::size_t max_bytes);

// A column as replies show it: {name, type, default_kind, description}.
json::Object column_entry(const engine::ColumnDescription& column);

// Starts `work` in the background, and returns the reply {query_id, status}.
json::Object start_job(warehouse::Jobs& jobs, mcp::Call& call, warehouse::Jobs::Work work);

// Adds to `reply` the row_count, columns, types and warnings of a copy, as far as they fit.
json::Object describe_copy(json::Object reply, const warehouse::Copied& copied,
                           std::size_t reply_bytes);

}  // namespace assay::toolkit
