#pragma once

#include <functional>

#include "base/call_context.h"
#include "platform/store/store.h"

namespace assay::warehouse {

// Stores the product of long work, which must not be lost to an outage of the store. When `write`
// throws UNAVAILABLE, this waits until the store takes writes again and repeats it, for as long as
// `context` allows.
void outlast_outage(store::Store& store, const CallContext& context,
                    const std::function<void()>& write);

}  // namespace assay::warehouse
