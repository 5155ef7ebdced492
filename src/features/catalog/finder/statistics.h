#pragma once

#include <span>

#include "query/warehouse/warehouse.h"

namespace assay::catalog {

// Column statistics of a table's first rows, which are no random sample.
struct Statistics {
  static constexpr std::size_t kMaxRows = 10'000;
  static constexpr double kSeconds = 2;

  std::size_t rows = 0;
  bool is_whole_table = false;
  std::vector<json::Object> columns;  // Each {ndv, null_pct, min, max, top}.
};

// The SQL for sample_statistics().
std::string sample_sql(const engine::Dialect& dialect, const sql::TableName& table,
                       std::span<const std::string> columns);
// Runs `sample`, and stops reading after kMaxRows rows or 8 MiB.
Statistics sample_statistics(const warehouse::Admitted& sample);

}  // namespace assay::catalog
