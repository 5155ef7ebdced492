#pragma once

#include <deque>
#include <functional>

#include "base/calendar/dates.h"
#include "features/semantic/dbt/items.h"

namespace assay::semantic::dbt {

// A filter with its names looked up.
struct Condition {
  Items items;
  std::string signature;  // Conditions with the same signature are equal.
  // Writes the condition over rows that have a column for each of the items.
  std::function<Expr(const Relation&)> sql;
};
using Conditions = std::vector<const Condition*>;

// What every part of planning one query needs.
struct Context {
  // A filter of `metrics`, or of a query for them. A bare name that `groups` has also counts.
  const Condition* bind(const Fragment& filter, std::span<const Metric* const> metrics,
                        const Items& groups = {});
  // The filters that `owner` has, or gives one of its inputs.
  Conditions bind(std::span<const Fragment> filters, const Metric& owner);

  const Model& model;
  Faults& faults;
  Planner planner;
  std::deque<Condition> conditions;
};

// What some metrics are asked for by, and over which of their own time.
struct Frame {
  Names keys() const;

  Items groups;
  Span span;
};

// One value to compute.
struct Ask {
  const Metric* metric = nullptr;
  std::string column;
  Conditions filters;  // Filters besides the metric's own.
  Shift shift;
};

// A value for each of `asks`, in their order. Each is computed apart, so that none's filters or
// joins touch another.
Totals evaluate(Context& context, std::span<const Ask> asks, const Frame& frame);

// Simple metrics of one table, time and filters; or one over `window`. Their NULLs stay.
Relation evaluate_simple(Context& context, std::span<const Ask> asks, const Frame& frame,
                         const Window* window = nullptr);
Totals evaluate_conversion(Context& context, const Ask& ask, const Frame& frame);

// The combinations of the groups that occur, for a query without metrics. `root` may be null.
Relation list_values(Context& context, const Frame& frame, const Conditions& filters,
                     const Table* root);

Conditions operator+(Conditions first, const Conditions& second);
std::vector<Expr> sql_of(const Conditions& conditions, const Relation& rows);
// `value`, or what `metric` has in place of NULL.
Expr filled(Expr value, const Metric& metric);

}  // namespace assay::semantic::dbt
