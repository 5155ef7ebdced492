#pragma once

#include "platform/store/store.h"

// A signed link is bound to two counters: its maker's, by Caller::id, and its path's.
namespace assay::auth {

// The counter of a caller or a path. It is 0 until the first end_links().
std::int64_t link_epoch(store::Store& store, std::string_view subject);

// Ends every link that has been made by that caller, or to that path, on every replica.
void end_links(store::Store& store, std::string_view subject);

}  // namespace assay::auth
