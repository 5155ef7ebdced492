#include "toolkit/queries.h"

#include "base/page_token.h"
#include "query/warehouse/page.h"

namespace assay::warehouse {

Admitted admit(const Warehouse& warehouse, QueryRequest request, mcp::Call& call) {
  call.trail["sql"] = request.sql;
  call.trail["source"] = warehouse.source(request.source).name;
  Admitted query = warehouse.admit(std::move(request), call.control);
  call.trail["source"] = query.request().source;
  note_tables(call.trail, query.tables(), query.origins());
  return query;
}

json::Fields execute(const Warehouse& warehouse, QueryRequest request, std::size_t max_rows,
                     mcp::Call& call) {
  const Admitted query = admit(warehouse, std::move(request), call);
  constexpr std::size_t kAsOfBytes = 100;
  const std::string& as_of = query.request().as_of;
  const Result result =
      warehouse.execute(query, max_rows, call.caller, as_of.empty() ? 0 : kAsOfBytes);
  call.trail["result_id"] = result.receipt.id;
  return first_page(result, warehouse.limits().reply_bytes,
                    as_of.empty() ? json::Object() : json::Object{{"as_of_applied", as_of}});
}

void note_receipt(const Receipt& receipt, mcp::Call& call) {
  call.trail["sql"] = receipt.sql;
  call.trail["source"] = receipt.source;
  note_tables(call.trail, receipt.tables, receipt.origins);
  call.trail["result_id"] = receipt.id;
}

json::Object column_entry(const engine::ColumnDescription& column) {
  return {{"name", column.name},
          {"type", column.type},
          {"default_kind", column.default_kind},
          {"description", column.comment}};
}

json::Object start_job(Jobs& jobs, mcp::Call& call, Jobs::Work work) {
  const Job job = jobs.start(call.caller, std::move(work));
  call.trail["query_id"] = call.task_id = job.id;
  return {{"query_id", job.id}, {"status", job.status_name()}};
}

json::Object describe_copy(json::Object reply, const Copied& copied, std::size_t reply_bytes) {
  reply.insert({{"row_count", copied.row_count},
                {"columns", json::Array()},
                {"types", json::Array()},
                {"warnings", json::Array()}});
  Room room(reply_bytes, reply);
  room.add_remarks(reply["warnings"], copied.warnings);
  room.add_remarks(reply["warnings"], copied.caveats);
  for (const engine::Column& column : copied.columns) {
    if (room.add(reply["columns"], json::Value(column.name)) &&
        room.add(reply["types"], json::Value(column.type)))
      continue;
    reply["warnings"].as_array().emplace_back(
        fmt::format("The copy has {} columns. Not all fit this reply.", copied.columns.size()));
    break;
  }
  return reply;
}

json::Object page_of(std::string_view name, json::Array entries, std::string_view key,
                     const std::string& page_token, std::size_t reply_bytes) {
  const std::string after = read_page_token(name, page_token);
  constexpr std::size_t kTokenBytes = 150;
  json::Object reply = {{name, json::Array()}, {"next_page_token", nullptr}};
  Room room(reply_bytes - kTokenBytes, reply);
  std::string last;
  for (json::Value& entry : entries) {
    std::string own(json::text_of(entry.at(key)));
    if (own <= after) continue;
    if (!room.add(reply[name], std::move(entry))) {
      if (last.empty())
        throw Error(ErrorCode::kTooLarge, "Not one entry fits a reply.",
                    "Raise ASSAY_MAX_RESPONSE_BYTES.");
      reply["next_page_token"] = make_page_token(name, last);
      break;
    }
    last = std::move(own);
  }
  return reply;
}

}  // namespace assay::warehouse
