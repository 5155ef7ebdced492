#pragma once

#include "features/reports/claims/data/dimension.h"
#include "features/reports/claims/data/measure.h"

namespace assay::reports::claims {

// A result as measures by dimensions. Columns such as revenue_2024 and revenue_2025 or bus_trips
// and tram_trips, become one measure, and the result's rows then stand once for each, in blocks.
struct Dataset {
  std::size_t size() const { return source_rows.size() * blocks; }
  // Where the result has a measure's value for one of the rows.
  std::pair<std::size_t, std::size_t> source_of(std::size_t measure, std::size_t row) const {
    return {source_rows[row % source_rows.size()],
            measures[measure].columns[row / source_rows.size()]};
  }
  // The row and the measure that hold a cell of the result.
  std::optional<std::pair<std::size_t, std::size_t>> row_of(std::size_t source_row,
                                                            std::size_t column) const;

  const ResultTable* table = nullptr;
  MemberIds source_rows;
  std::size_t blocks = 1;
  std::size_t block_dimension = 0;  // The one that tells several blocks apart.
  std::vector<Dimension> dimensions;
  std::optional<std::size_t> time;  // Among the dimensions.
  std::vector<Measure> measures;
  bool is_truncated = false;  // The query has more rows, so nothing is known of all of them.
  bool is_limited = false;    // Its own LIMIT may have left rows out.
  std::string statement;      // Its SQL and parameters in lower case, which may hold its filters.
};

// One, and one more for a row of totals.
std::vector<Dataset> datasets_of(const ResultTable& table);

}  // namespace assay::reports::claims
