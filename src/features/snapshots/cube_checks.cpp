#include "features/snapshots/cube_checks.h"

#include <fmt/core.h>

#include "base/nearest.h"
#include "base/text.h"
#include "query/warehouse/result_table.h"

namespace assay::snapshots {

void check_dimensions(const Definition& definition, std::span<const std::string> columns) {
  for (const std::string& name : definition.dimensions) {
    if (warehouse::position_of(columns, name)) continue;
    throw Error(
        ErrorCode::kInvalidArgument,
        fmt::format("dimensions lists {}, which is no column of the cube.", abbreviate(name)),
        "Give dimensions without it. " + nearest_hint(abbreviate(name, 200), columns));
  }
}

bool fits_version_in_service(const Snapshot& snapshot, const Definitions& definitions) {
  const Version version = definitions.get(Kind::kCube, snapshot.cube);
  return snapshot.version == version.number ||
         (snapshot.version < version.number &&
          snapshot.version >= definitions.oldest_in_service(version));
}

}  // namespace assay::snapshots
