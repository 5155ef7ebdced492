#pragma once

#include <span>

#include "features/snapshots/snapshots.h"

namespace assay::snapshots {

// The position of the snapshot that history can best spare, of at least four, newest first. It is
// never the oldest, which covers the start of the period, nor one of the newest two.
std::size_t least_missed(std::span<const Snapshot> kept, std::int64_t now);

// The time from which the ages of `kept` are counted: now, unless it ends a pause of half a year.
// That may be a clock that has jumped, and what is deleted cannot be had back, so for a week the
// ages are those from before the pause.
std::int64_t time_for_ages(std::span<const Snapshot> kept, std::int64_t now);

}  // namespace assay::snapshots
