#pragma once

#include "features/rollups/build.h"
#include "features/rollups/design.h"

// Which of a rollup's partitions are built, and which a refresh reads again.
namespace assay::rollups {

// A query reads each segment as a table of its own, so there are few.
inline constexpr std::size_t kMaxSegments = 12;

// The start of the partition that has `time`, or of the period that reaches into it.
Moment partition_start(const Declaration& declared, const Design& design, Moment time);

// The segments of `build` that an incremental refresh keeps, cut to the periods that it does not
// read again. They leave no gap. `range` is the build range now.
std::vector<Segment> settled_segments(const Declaration& declared, const Design& design,
                                      const Build& build, const Span& range);

// Whether `outer` has all of `inner`, and whether they have any time in common.
bool covers(const Span& outer, const Span& inner);
bool overlap(const Span& a, const Span& b);

// The rows of the periods in `span`, and the segments that they come from.
struct Reading {
  static Reading of(const Build& build, const Span& span, const std::string& database);

  Select select;
  std::vector<Segment> segments;
};

semantic::From table_of(const Segment& segment, const std::string& database);

}  // namespace assay::rollups
