#pragma once

#include "platform/journal/journal.h"
#include "query/warehouse/warehouse.h"
#include "server/mcp/tool.h"

namespace assay::operations {

// search_activity. `journal` must outlive it.
mcp::Tool activity_tool(journal::Journal& journal, const warehouse::Warehouse& warehouse);

}  // namespace assay::operations
