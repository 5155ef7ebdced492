#pragma once

#include <functional>

#include "platform/store/store.h"
#include "query/warehouse/source.h"

// A policy's max_scan_gb and daily_scan_gb.
namespace assay::warehouse {

// Calls `run`, which runs `statement`, within the limits of the caller of `context`, and charges
// their daily budgets. Throws TOO_LARGE for a statement that would read more, or that did.
void run_within_scan_limits(const Source& source, store::Store& store, engine::Query& statement,
                            const CallContext& context, const std::function<void()>& run);

// The caller's limits on `source` and what is left of them today, for system_status. Empty when
// they have none.
json::Object scan_limits_status(const Source& source, store::Store& store,
                                const CallContext& context);

}  // namespace assay::warehouse
