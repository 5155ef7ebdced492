#pragma once

#include "base/call_context.h"
#include "query/warehouse/result_table.h"
#include "query/warehouse/warehouse.h"

namespace assay::warehouse {

// One call's way to the warehouse. Each statement goes into the call's audit line: the first as
// its own, and the others under `statements`.
class QuerySession {
 public:
  // `context` must be on behalf of a caller.
  QuerySession(const Warehouse& warehouse, CallContext context, json::Object& trail)
      : warehouse_(warehouse), context_(std::move(context)), trail_(trail) {}

  const Warehouse& warehouse() const { return warehouse_; }
  const CallContext& context() const { return context_; }
  const Caller& caller() const { return *context_.caller(); }

  // Throws INVALID_ARGUMENT for any other statement than a SELECT.
  Admitted admit(QueryRequest request);
  ResultTable run(const Admitted& query, std::size_t max_rows);
  ResultTable run(QueryRequest request, std::size_t max_rows);

  // Adds to the audit line a statement that is run elsewhere, or its result.
  void note(const QueryRequest& request);
  void note(const Receipt& receipt);

 private:
  json::Object& latest();

  const Warehouse& warehouse_;
  CallContext context_;
  json::Object& trail_;
};

}  // namespace assay::warehouse
