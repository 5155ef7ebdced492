#pragma once

#include <span>

#include "features/snapshots/snapshots.h"

namespace assay::snapshots {

// Throws INVALID_ARGUMENT if a cube's definition lists a dimension that is none of its `columns`.
void check_dimensions(const Definition& definition, std::span<const std::string> columns);

// Whether `snapshot` has the rows that the version in service defines. It may be of an earlier
// version that differs only in its dimensions.
bool fits_version_in_service(const Snapshot& snapshot, const Definitions& definitions);

}  // namespace assay::snapshots
