#include "features/sql_metrics/evaluation.h"

#include <fmt/core.h>

namespace assay::sql_metrics {

const warehouse::ResultTable& Evaluation::total() {
  if (total_) return *total_;
  warehouse::ResultTable rows = compute();
  if (rows.size() > 1) {
    throw Error(
        ErrorCode::kQueryFailed,
        fmt::format("The metric {} gives more than one row, and must give one.", facts_.name),
        "Aggregate without GROUP BY. The argument group_by slices it.");
  }
  return total_.emplace(std::move(rows));
}

std::size_t Evaluation::value_position() {
  const warehouse::ResultTable& rows = total();
  const std::string& given = facts_.value_column;
  auto position = rows.find_column(given.empty() ? "value" : given);
  if (!position && given.empty() && rows.names().size() == 1) position = 0;
  if (!position) {
    throw Error(
        ErrorCode::kInvalidArgument,
        given.empty()
            ? fmt::format("The metric {} has several columns, and none is named value.",
                          facts_.name)
            : fmt::format("The metric {} has no column {}.", facts_.name, abbreviate(given)),
        "Name one value, or set value_column to one of: " +
            abbreviate(join(rows.names(), ", "), 400) + ".");
  }
  facts_.value_column = rows.names()[*position];
  return *position;
}

void Evaluation::note_snapshots(const warehouse::Admitted& query) {
  for (const warehouse::RewrittenQuery::Snapshot& snapshot : query.snapshots()) {
    facts_.cube_versions[snapshot.cube.table] = snapshot.version;
    if (facts_.snapshot_time == 0 || snapshot.taken_at < facts_.snapshot_time)
      facts_.snapshot_time = snapshot.taken_at;
  }
}

}  // namespace assay::sql_metrics
