#pragma once

#include <vector>

#include "features/snapshots/definitions.h"
#include "features/snapshots/snapshots.h"
#include "query/warehouse/source.h"

namespace assay::snapshots {

// Whether all that a snapshot was copied from may still be read.
using IsReadable = std::function<bool(const Snapshot&, const CallContext&)>;

// Makes discovery show the cubes as tables of the default source, in the database `cubes`, and
// leave out the tables that hold their snapshots.
std::vector<warehouse::Source> with_cubes(std::vector<warehouse::Source> sources,
                                          const Definitions& definitions,
                                          const Snapshots& snapshots,
                                          const IsReadable& is_readable);

}  // namespace assay::snapshots
