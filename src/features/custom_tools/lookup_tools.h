#pragma once

#include "features/catalog/finder/finder.h"
#include "features/packs/pack.h"
#include "server/mcp/registry.h"

namespace assay::custom_tools {

// A pack's lookups. One whose name is taken is left out.
void add_lookups(mcp::Registry& registry, const packs::Pack& pack, catalog::Finder& finder);

}  // namespace assay::custom_tools
