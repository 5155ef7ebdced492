#pragma once

#include <fmt/core.h>

#include <span>

#include "query/warehouse/copies/file_sink.h"
#include "query/warehouse/jobs.h"
#include "query/warehouse/warehouse.h"
#include "server/mcp/tool.h"
#include "toolkit/paging.h"

namespace assay::toolkit {

template <class Arguments>
mcp::Argument<Arguments> source_argument() {
  return {"source", &Arguments::source, "Data source. Leave out for the default one."};
}

template <class Arguments>
mcp::Argument<Arguments> database_argument() {
  return {"database", &Arguments::database,
          "Database of unqualified table names. Leave out for the default one."};
}

template <class Arguments>
mcp::Argument<Arguments> table_argument() {
  return mcp::Argument<Arguments>("table", &Arguments::table, "Table name, or database.table.")
      .required();
}

template <class Arguments>
mcp::Argument<Arguments> as_of_argument() {
  return {"as_of", &Arguments::as_of, "Read cubes as they stood at this ISO 8601 instant."};
}

// For a struct with the members sql, source, database and params, and perhaps as_of and final.
template <class Arguments>
std::vector<mcp::Argument<Arguments>> statement_arguments(
    std::vector<mcp::Argument<Arguments>> further = {}) {
  using A = mcp::Argument<Arguments>;
  further.insert(further.begin(), {A("sql", &Arguments::sql, "One read-only statement.").required(),
                                   source_argument<Arguments>(), database_argument<Arguments>(),
                                   A("params", &Arguments::params,
                                     "Values for {name:Type} placeholders, by name.")});
  if constexpr (requires { &Arguments::as_of; }) further.push_back(as_of_argument<Arguments>());
  if constexpr (requires { &Arguments::final; }) {
    further.push_back(A("final", &Arguments::final,
                        "false reads rows that a ReplacingMergeTree has yet to replace."));
  }
  return further;
}

template <class Arguments>
warehouse::QueryRequest request_of(const Arguments& arguments) {
  warehouse::QueryRequest request{arguments.sql, arguments.source, arguments.database,
                                  arguments.params};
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

// These leave the SQL, its tables and its result's id in the call's audit line.
warehouse::Admitted admit(const warehouse::Warehouse& warehouse, warehouse::QueryRequest request,
                          mcp::Call& call);
json::Fields execute(const warehouse::Warehouse& warehouse, warehouse::QueryRequest request,
                     std::size_t max_rows, mcp::Call& call);

void note_receipt(const warehouse::Receipt& receipt, mcp::Call& call);

json::Object column_entry(const engine::ColumnDescription& column);

// The reply of a call that goes on in the background.
json::Object start_job(warehouse::Jobs& jobs, mcp::Call& call, warehouse::Jobs::Work work);

// The columns, types, row_count and warnings of a copy, as far as they fit, after `reply`'s own
// fields.
json::Object describe_copy(json::Object reply, const warehouse::Copied& copied,
                           std::size_t reply_bytes);

}  // namespace assay::toolkit
