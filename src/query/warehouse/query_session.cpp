#include "query/warehouse/query_session.h"

#include "base/error.h"

namespace assay::warehouse {

json::Object& QuerySession::latest() {
  json::Value* others = trail_.if_contains("statements");
  return others == nullptr ? trail_ : others->as_array().back().as_object();
}

void QuerySession::note(const QueryRequest& request) {
  if (trail_.contains("sql")) {
    json::Value& others = trail_["statements"];
    (others.is_null() ? others.emplace_array() : others.as_array()).emplace_back(json::Object());
  }
  latest()["sql"] = request.sql;
  latest()["source"] = request.source;
}

void QuerySession::note(const Receipt& receipt) {
  note_tables(latest(), receipt.tables, receipt.origins);
  latest()["result_id"] = receipt.id;
}

Admitted QuerySession::admit(QueryRequest request) {
  note(request);
  Admitted query = warehouse_.admit(std::move(request), context_);
  latest()["source"] = query.request().source;
  note_tables(latest(), query.tables(), query.origins());
  if (query.admission().kind != guard::StatementKind::kSelect)
    throw Error(ErrorCode::kInvalidArgument, "The statement must be a SELECT.");
  return query;
}

ResultTable QuerySession::run(const Admitted& query, std::size_t max_rows) {
  ResultTable rows(warehouse_.execute(query, max_rows, caller()));
  if (!query.request().defers_receipt) note(rows.receipt());
  return rows;
}

ResultTable QuerySession::run(QueryRequest request, std::size_t max_rows) {
  return run(admit(std::move(request)), max_rows);
}

}  // namespace assay::warehouse
