#pragma once

#include "features/catalog/finder/finder.h"
#include "server/mcp/registry.h"

namespace assay::scaffold {

// discover_dashboard_metrics, and scaffold_dashboard_tab, which writes only inside `folder`.
void add_tools(mcp::Registry& registry, const fs::path& folder, catalog::Finder& finder);

}  // namespace assay::scaffold
