#pragma once

#include <set>

#include "query/engine/exact/column_sources.h"
#include "query/engine/table_versions.h"

namespace assay::engine::exact {

// The tables' columns whose unit a value keeps. A zero or a NULL has none, and fits any unit.
struct UnitOrigin {
  // The unit that all of them have. Empty when they differ.
  std::string unit(const UnitColumns& units) const;

  std::set<std::pair<std::string, std::string>> columns;  // Each a table and a column.
  bool has_arithmetic = false;  // Percentages that are added or subtracted may be points.
};

// Follows a value back through subqueries, unions and the functions that cannot change its unit. A
// product is not followed: an amount times a rate may be in another currency.
class UnitTracer {
 public:
  // The lines must outlive the tracer.
  explicit UnitTracer(std::span<const Line> lines) : sources_(lines) {}

  // For a column of a query or a union. Nothing when some step may change the unit.
  std::optional<UnitOrigin> trace_result(const Line& query, std::size_t position);

 private:
  using Traced = std::optional<UnitOrigin>;

  Traced trace(const Line& expression);
  Traced trace_call(const Line& call);
  Traced trace_column(const Line& column);

  ColumnSources sources_;
  std::map<const Line*, Traced> traced_;
};

}  // namespace assay::engine::exact
