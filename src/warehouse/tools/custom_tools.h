#pragma once

#include <span>

#include "mcp/registry.h"
#include "warehouse/tools/custom_tool_file.h"
#include "warehouse/warehouse.h"

namespace assay::warehouse {

// Adds `tools` and list_custom_tools. Call it last: they are listed in `core` while it has room.
// It connects to nothing, and throws INVALID_ARGUMENT for a tool that could never run.
void add_custom_tools(mcp::Registry& registry, const Warehouse& warehouse,
                      std::span<const CustomTool> tools);

}  // namespace assay::warehouse
