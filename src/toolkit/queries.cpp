#include "toolkit/queries.h"

#include "query/warehouse/page.h"

namespace assay::toolkit {

mcp::PromptArgument database_argument_with_choices(const warehouse::Warehouse& warehouse) {
  return {
      .name = "database",
      .description = "The database to look in.",
      .choices = [&warehouse](const mcp::Texts& /*filled*/, const mcp::Call& call) {
        std::vector<std::string> names;
        for (auto& database :
             warehouse.source({}, call.context).engine->databases(warehouse.timed(call.context))) {
          names.push_back(std::move(database.name));
        }
        return names;
      }};
}

warehouse::Admitted admit(const warehouse::Warehouse& warehouse, warehouse::QueryRequest request,
                          mcp::Call& call) {
  call.trail["sql"] = request.sql;
  call.trail["source"] = warehouse.source(request.source, call.context).name;
  warehouse::Admitted query = warehouse.admit(std::move(request), call.context);
  call.trail["source"] = query.request().source;
  warehouse::note_tables(call.trail, query.tables(), query.origins());
  return query;
}

json::Fields execute(const warehouse::Warehouse& warehouse, warehouse::QueryRequest request,
                     std::size_t max_rows, mcp::Call& call) {
  const warehouse::Admitted query = admit(warehouse, std::move(request), call);
  constexpr std::size_t kAsOfBytes = 100;
  const std::string& as_of = query.request().as_of;
  const warehouse::Result result =
      warehouse.execute(query, max_rows, call.caller, as_of.empty() ? 0 : kAsOfBytes);
  call.trail["result_id"] = result.receipt.id;
  return warehouse::first_page(
      result, warehouse.limits().reply_bytes,
      as_of.empty() ? json::Object() : json::Object{{"as_of_applied", as_of}});
}

void note_receipt(const warehouse::Receipt& receipt, mcp::Call& call) {
  call.trail["sql"] = receipt.sql;
  call.trail["source"] = receipt.source;
  warehouse::note_tables(call.trail, receipt.tables, receipt.origins);
  call.trail["result_id"] = receipt.id;
}

void add_inputs(json::Object& reply, json::Object inputs, std::size_t max_bytes) {
  if (inputs.empty()) return;
  if (json::write(inputs).size() > max_bytes) {
    for (auto& entry : inputs) entry.value() = "Too long to show here.";
  }
  reply["using"] = std::move(inputs);
}

json::Object column_entry(const engine::ColumnDescription& column) {
  return {{"name", column.name},
          {"type", column.type},
          {"default_kind", column.default_kind},
          {"description", column.comment}};
}

json::Object start_job(warehouse::Jobs& jobs, mcp::Call& call, warehouse::Jobs::Work work) {
  const warehouse::Job job = jobs.start(call.caller, std::move(work));
  call.trail["query_id"] = call.task_id = job.id;
  return {{"query_id", job.id}, {"status", job.status_name()}};
}

json::Object describe_copy(json::Object reply, const warehouse::Copied& copied,
                           std::size_t reply_bytes) {
  reply.insert({{"row_count", copied.row_count},
                {"columns", json::Array()},
                {"types", json::Array()},
                {"warnings", json::Array()}});
  ReplyBudget budget(reply_bytes, reply);
  budget.add_remarks(reply["warnings"], copied.warnings);
  budget.add_remarks(reply["warnings"], copied.caveats);
  for (const engine::Column& column : copied.columns) {
    if (budget.add(reply["columns"], json::Value(column.name)) &&
        budget.add(reply["types"], json::Value(column.type)))
      continue;
    reply["warnings"].as_array().emplace_back(
        fmt::format("The copy has {} columns. Not all fit this reply.", copied.columns.size()));
    break;
  }
  return reply;
}

}  // namespace assay::toolkit
