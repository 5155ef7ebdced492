#pragma once

#include "features/rollups/rollups.h"
#include "server/mcp/registry.h"

namespace assay::rollups {

// list_rollups and refresh_rollup. The arguments must outlive the registry.
void add_rollup_tools(mcp::Registry& registry, Rollups& rollups,
                      const warehouse::Warehouse& warehouse);

}  // namespace assay::rollups
