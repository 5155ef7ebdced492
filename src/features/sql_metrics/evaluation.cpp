#include "features/sql_metrics/evaluation.h"

#include <fmt/core.h>

namespace assay::sql_metrics {

std::size_t value_position_among(const std::vector<std::string>& columns, const std::string& given,
                                 const std::string& metric) {
  if (const auto position = warehouse::position_of(columns, given.empty() ? "value" : given))
    return *position;
  if (given.empty() && columns.size() == 1) return 0;
  throw Error(
      ErrorCode::kInvalidArgument,
      given.empty()
          ? fmt::format("The metric {} has several columns, and none is named value.", metric)
          : fmt::format("The metric {} has no column {}.", metric, abbreviate(given)),
      "Name one value, or set value_column to one of: " + abbreviate(join(columns, ", "), 400) +
          ".");
}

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
  const std::vector<std::string>& names = total().names();
  const std::size_t position = value_position_among(names, facts_.value_column, facts_.name);
  facts_.value_column = names[position];
  return position;
}

void Evaluation::note_snapshots(const warehouse::Admitted& query) {
  for (const warehouse::RewrittenQuery::Snapshot& snapshot : query.snapshots()) {
    facts_.cube_versions[snapshot.cube.table] = snapshot.version;
    if (facts_.snapshot_time == 0 || snapshot.taken_at < facts_.snapshot_time)
      facts_.snapshot_time = snapshot.taken_at;
  }
}

}  // namespace assay::sql_metrics
