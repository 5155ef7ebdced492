#pragma once

#include "features/catalog/finder/finder.h"
#include "server/mcp/registry.h"

namespace assay::catalog {

// catalog_search_tool: the search with facets that the apps use. `finder` must outlive the
// registry.
void add_facet_tool(mcp::Registry& registry, Finder& finder);

}  // namespace assay::catalog
