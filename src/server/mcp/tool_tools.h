#pragma once

#include "server/mcp/registry.h"

namespace assay::mcp {

// search_tools, get_tool_help and call_tool: the way to the tools that tools/list leaves out.
void add_tool_tools(Registry& registry);

}  // namespace assay::mcp
