#pragma once

#include "platform/journal/journal.h"
#include "server/mcp/tool.h"

namespace assay::operations {

// search_activity. `journal` must outlive it.
mcp::Tool activity_tool(journal::Journal& journal, std::size_t reply_bytes, double timeout_seconds);

}  // namespace assay::operations
