#pragma once

#include "features/catalog/finder/finder.h"
#include "features/snapshots/cubes.h"
#include "server/mcp/registry.h"

namespace assay::snapshots {

// What the tools of cubes use. It must outlive the registry.
struct CubesContext {
  const warehouse::Warehouse& warehouse;
  const Definitions& definitions;
  Cubes& cubes;

  // The newest version of the cube that a caller names. Throws INVALID_ARGUMENT or NOT_FOUND.
  Version cube_named(std::string_view name) const {
    return definitions.get(Kind::kCube, checked_name(Kind::kCube, name));
  }
};

// Adds list_cubes, describe_cube, refresh_cube and drop_cube_snapshots. edit_cube is among the
// tools of sql_metrics, since it tries out the metrics that read the cube.
void add_cube_tools(mcp::Registry& registry, const CubesContext& feature,
                    const catalog::Finder& finder);
void add_cube_pivot_tool(mcp::Registry& registry, const CubesContext& feature,
                         std::size_t max_cells);

}  // namespace assay::snapshots
