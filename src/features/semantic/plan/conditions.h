#pragma once

#include <functional>

#include "base/calendar/dates.h"
#include "features/semantic/plan/sql.h"

namespace assay::semantic {

// What a filter tests.
struct Operand {
  Expr value;
  ValueType type = ValueType::kUnknown;
  bool is_metric = false;
  bool is_instant = false;  // A time that the query's zone applies to, as in Cube.
};

// Cube's names for the operators that suit a member.
std::vector<std::string> operators_for(ValueType type, bool is_metric);

// One test as SQL. An operator or a value that does not suit the operand goes to `faults`.
Expr test_condition(const Filter& test, const Operand& operand, const Clock& clock, Faults& faults);

// The one span of time that a filter on a time passes. Nothing for any other filter.
std::optional<Span> span_of(const Filter& filter, const Clock& clock);

// A whole filter, given the SQL for each of its tests.
Expr filter_condition(const Filter& filter, const std::function<Expr(const Filter&)>& test);

// Tests that `operand` is in a span on the clocks of `zone`.
Expr within(const Operand& operand, Span span, const Zone& zone);

// Sorts `filters` into those that test rows and those that test metrics. A group that tests
// both kinds goes to `faults`.
struct SortedFilters {
  std::vector<const Filter*> on_rows;
  std::vector<const Filter*> on_metrics;
};
SortedFilters sort_filters(std::span<const Filter> filters,
                           const std::function<bool(const Filter&)>& tests_metric, Faults& faults);

}  // namespace assay::semantic
