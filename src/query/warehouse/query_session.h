#pragma once

#include "base/call_context.h"
#include "query/warehouse/result_table.h"
#include "query/warehouse/warehouse.h"

namespace assay::monitor {

// One call's way to the warehouse. Each statement goes into the call's audit line: the first as
// its own, and the others under `statements`.
class Asker {
 public:
  // `control` must be on behalf of a caller.
  Asker(const warehouse::Warehouse& warehouse, Control control, json::Object& trail)
      : warehouse_(warehouse), control_(std::move(control)), trail_(trail) {}

  const warehouse::Warehouse& warehouse() const { return warehouse_; }
  const Control& control() const { return control_; }
  const Caller& caller() const { return *control_.caller(); }

  // Throws INVALID_ARGUMENT for any other statement than a SELECT.
  warehouse::Admitted admit(warehouse::QueryRequest request);
  Rows run(const warehouse::Admitted& query, std::size_t max_rows);
  Rows run(warehouse::QueryRequest request, std::size_t max_rows);

  // For a statement that another part is about to run, and for its result.
  void note(const warehouse::QueryRequest& request);
  void note(const warehouse::Receipt& receipt);

 private:
  json::Object& latest();

  const warehouse::Warehouse& warehouse_;
  Control control_;
  json::Object& trail_;
};

}  // namespace assay::monitor
