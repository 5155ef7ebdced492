#pragma once

#include <string>

#include "base/error.h"
#include "query/warehouse/warehouse.h"

// Tells a caller whose statement spans sources of the call that does what they meant.
namespace assay::warehouse {

// `error`, and if `request` names a table that only another source has, that call as its hint.
Error with_joining_hint(const Error& error, const Warehouse& warehouse, const QueryRequest& request,
                        const CallContext& context);

// The refusal of `using` in a statement that `source` was to run.
Error cannot_join(const Source& source, const Warehouse& warehouse, const QueryRequest& request,
                  const CallContext& context);

}  // namespace assay::warehouse
