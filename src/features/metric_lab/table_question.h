#pragma once

#include "base/json.h"
#include "query/engine/engine.h"

namespace assay::metric_lab {

// What a column is good for.
enum class Use : std::uint8_t { kCategory, kNumber, kTime };
Use use_of(std::string_view type);

// Totals of one table, as the Metric Lab asks for them.
struct TableQuestion {
  std::vector<std::string> measures;    // "count", or such as "sum:amount".
  std::vector<std::string> dimensions;  // A time may end in a grain, as "sold_on__month".
  json::Array filters;                  // Each {field, op, value}.
  std::int64_t limit = 0;

  // A SELECT of the dimensions, and then the measures. Throws INVALID_ARGUMENT or NOT_FOUND.
  std::string sql(const sql::TableName& table, std::span<const engine::ColumnDescription> columns,
                  const engine::Dialect& dialect) const;
};

}  // namespace assay::metric_lab
