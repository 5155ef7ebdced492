#pragma once

#include <span>

#include "features/custom_tools/custom_tool_file.h"
#include "query/warehouse/warehouse.h"
#include "server/mcp/registry.h"

namespace assay::custom_tools {

// Adds `tools` and list_custom_tools. They are listed in `core` while it has room.
// It connects to nothing, and throws INVALID_ARGUMENT for a tool that could never run.
void add_custom_tools(mcp::Registry& registry, const warehouse::Warehouse& warehouse,
                      std::span<const CustomTool> tools);

}  // namespace assay::custom_tools
