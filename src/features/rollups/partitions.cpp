#include "features/rollups/partitions.h"

namespace assay::rollups {
namespace {

constexpr const char* kSegmentAlias = "_segment";

}  // namespace

Moment partition_start(const Declaration& declared, const Design& design, Moment time) {
  return time.start_of(*declared.partition).start_of(Period::of(design.shape.keys.front())->grain);
}

std::vector<Segment> settled_segments(const Declaration& declared, const Design& design,
                                      const Build& build, const Span& range) {
  if (!declared.update_window || build.segments.empty()) return {};
  const auto start_of = [&](Moment time) { return partition_start(declared, design, time); };
  std::vector<Segment> kept = build.segments;
  Segment& last = kept.back();
  if (kept.size() == 1 && !last.filled.start) return {};
  last.span.start = kept.size() > 1 ? kept[kept.size() - 2].span.end : start_of(*last.filled.start);
  // The last partition that has rows is always read again, and so are all that follow it.
  last.span.end = start_of(last.filled.end.value_or(*last.span.start));

  // The window is that of the last refresh, so each partition is read once after it has closed.
  const Moment read_at = design.zone.from_utc({build.read_at() * 1000});
  Moment cut = start_of(read_at + -*declared.update_window);
  if (kept.size() >= kMaxSegments) cut = std::min(cut, *kept[1].span.start);
  cut = std::min(cut, range.end.value_or(cut));
  // What lay outside the last build range has not been read.
  const Moment first = std::max(range.start.value_or(*kept.front().span.start),
                                build.range.start.value_or(*kept.front().span.start));
  for (Segment& segment : kept)
    segment.span = {std::max(*segment.span.start, first), std::min(*segment.span.end, cut)};
  std::erase_if(kept,
                [](const Segment& segment) { return segment.span.start >= segment.span.end; });
  return kept;
}

bool covers(const Span& outer, const Span& inner) {
  return (!outer.start || (inner.start && *inner.start >= *outer.start)) &&
         (!outer.end || (inner.end && *inner.end <= *outer.end));
}

bool overlap(const Span& a, const Span& b) {
  return (!a.start || !b.end || *a.start < *b.end) && (!b.start || !a.end || *b.start < *a.end);
}

semantic::From table_of(const Segment& segment, const std::string& database) {
  return {semantic::From::Kind::kTable, kSegmentAlias,
          semantic::sequence({{Expr::Kind::kName, database},
                              semantic::verbatim("."),
                              {Expr::Kind::kName, segment.snapshot.table}})};
}

Reading Reading::of(const Build& build, const Span& span, const std::string& database) {
  const std::span settled = std::span(build.segments).first(build.segments.size() - 1);
  Reading reading;
  std::ranges::copy_if(settled, std::back_inserter(reading.segments),
                       [&](const Segment& segment) { return overlap(segment.span, span); });
  if (reading.segments.empty() ||
      !covers({settled.front().span.start, settled.back().span.end}, span))
    reading.segments.push_back(build.segments.back());
  for (const Segment& segment : reading.segments) {
    Select select{.from = table_of(segment, database)};
    for (const engine::ColumnDescription& column : segment.snapshot.columns)
      select.outputs.push_back({column.name, semantic::column(kSegmentAlias, column.name)});
    select.conditions.push_back(within(select.outputs.front().value, segment.span));
    (reading.select.outputs.empty() ? reading.select : reading.select.appended.emplace_back()) =
        std::move(select);
  }
  return reading;
}

}  // namespace assay::rollups
