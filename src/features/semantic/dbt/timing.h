#pragma once

#include "features/semantic/dbt/context.h"

namespace assay::semantic::dbt {

// How the groups and filters of a query bear on one metric's own time.
struct Timing {
  Timing(const Model& model, const Metric& metric, const Frame& frame, const Conditions& filters);

  // Whether whole periods can be shifted: the start of each then leads to the start of another.
  bool shifts_whole_periods(const Shift& shift) const;
  // Whether every group is of the custom grain that `shift` counts in.
  bool is_in_grain_of(const Shift& shift) const;

  // Totals at the periods that `shift` leads back from. With `keeps_all`, the other periods too.
  Relation align(Context& context, const Relation& totals, const Shift& shift, bool keeps_all,
                 const Span& span) const;

  Items groups;  // The groups of the metric's own time, the finest standard grain first.
  Conditions on_time_alone;
  Conditions on_time_and_more;
  Conditions on_others;
};

// The time that `shift` leads back to.
Expr shifted_back(Expr time, const Shift& shift);

// The `filters` that can be tested on totals, since they test nothing but groups.
Conditions on_groups(const Conditions& filters, const Frame& frame);

}  // namespace assay::semantic::dbt
