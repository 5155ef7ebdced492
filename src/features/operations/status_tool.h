#pragma once

#include "toolkit/module.h"

namespace assay::operations {

// system_status. What it is given must outlive it.
mcp::Tool status_tool(const warehouse::Warehouse& warehouse, store::Store& store,
                      const toolkit::Modules& modules);

}  // namespace assay::operations
