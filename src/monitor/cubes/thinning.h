#pragma once

#include <span>

#include "monitor/cubes/snapshots.h"

namespace assay::monitor {

// The position of the snapshot that history can best spare, of at least four, newest first. It is
// never the oldest, which covers the start of the period, nor one of the newest two.
std::size_t least_missed(std::span<const Snapshot> kept, std::int64_t now);

}  // namespace assay::monitor
