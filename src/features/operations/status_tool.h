#pragma once

#include "toolkit/module.h"

namespace assay::operations {

// system_status. The arguments must outlive the tool.
mcp::Tool status_tool(const warehouse::Warehouse& warehouse, store::Store& store,
                      const toolkit::Modules& modules);

}  // namespace assay::operations
