#pragma once

#include "server/mcp/registry.h"
#include "toolkit/services.h"

namespace assay::table_options {

// Adds set_table_options.
void add_set_tool(mcp::Registry& registry, const toolkit::Services& services);

}  // namespace assay::table_options
