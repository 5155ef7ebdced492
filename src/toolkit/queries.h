#pragma once

#include <fmt/core.h>

#include <span>

#include "query/warehouse/copies/file_sink.h"
#include "query/warehouse/jobs.h"
#include "query/warehouse/warehouse.h"
#include "server/mcp/tool.h"

namespace assay::warehouse {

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
mcp::Argument<Arguments> page_token_argument() {
  return {"page_token", &Arguments::page_token, "next_page_token from the previous reply."};
}

struct PageArguments {
  std::string page_token;
};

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
QueryRequest request_of(const Arguments& arguments) {
  QueryRequest request{arguments.sql, arguments.source, arguments.database, arguments.params};
  if constexpr (requires { arguments.as_of; }) request.as_of = arguments.as_of;
  if constexpr (requires { arguments.final; }) {
    if (!arguments.final) request.sql = fmt::format("{}\n{}", kNoFinalMark, request.sql);
  }
  return request;
}

template <class Arguments>
mcp::Argument<Arguments> max_rows_argument(const Warehouse& warehouse) {
  return mcp::Argument<Arguments>(
             "max_rows", &Arguments::max_rows,
             fmt::format("Most rows to return, up to {}.", warehouse.limits().max_rows))
      .between(1, std::nullopt);
}

// These leave the SQL, its tables and its result's id in the call's audit line.
Admitted admit(const Warehouse& warehouse, QueryRequest request, mcp::Call& call);
json::Fields execute(const Warehouse& warehouse, QueryRequest request, std::size_t max_rows,
                     mcp::Call& call);

void note_receipt(const Receipt& receipt, mcp::Call& call);

json::Object column_entry(const engine::ColumnDescription& column);

// The reply of a call that goes on in the background.
json::Object start_job(Jobs& jobs, mcp::Call& call, Jobs::Work work);

// The columns, types, row_count and warnings of a copy, as far as they fit, after `reply`'s own
// fields.
json::Object describe_copy(json::Object reply, const Copied& copied, std::size_t reply_bytes);

// A page of a list that is sorted by each entry's `key`, as {name: [...], next_page_token}.
json::Object page_of(std::string_view name, json::Array entries, std::string_view key,
                     const std::string& page_token, std::size_t reply_bytes);

// The bytes that are left for a reply's lists.
class Room {
 public:
  // `frame` is the reply with its lists still empty.
  Room(std::size_t reply_bytes, const json::Object& frame)
      : bytes_(reply_bytes - std::min(reply_bytes, json::write(frame).size() + kClosingBytes)) {}

  // Adds `item` to `list` if it fits.
  bool add(json::Value& list, json::Value item) {
    const std::size_t size = json::write(item).size() + 1;
    if (size > bytes_) return false;
    bytes_ -= size;
    list.as_array().push_back(std::move(item));
    return true;
  }

  // Adds those of `texts` that fit a quarter of the room, and a count of the others.
  void add_remarks(json::Value& list, std::span<const std::string> texts) {
    const std::size_t floor = bytes_ - (bytes_ / 4);
    std::size_t added = 0;
    while (added < texts.size() && bytes_ > floor + texts[added].size() &&
           add(list, json::Value(texts[added])))
      ++added;
    if (added < texts.size())
      add(list, json::Value(fmt::format("{} more did not fit this reply.", texts.size() - added)));
  }

 private:
  // For the warning that a list was cut.
  static constexpr std::size_t kClosingBytes = 150;

  std::size_t bytes_;
};

}  // namespace assay::warehouse
