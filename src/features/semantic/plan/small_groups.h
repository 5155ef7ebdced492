#pragma once

#include <optional>

#include "features/semantic/plan/plan.h"
#include "query/groups/limit.h"

namespace assay::semantic {

struct LimitedPlan {
  Plan shown;                 // Without each row that any small group has a part in.
  std::optional<Plan> count;  // Gives the number of those rows. Nothing if it reads only periods.
};

// Holds a plan to min_group_size. Throws NOT_ALLOWED for one that cannot be.
LimitedPlan limit_plan(const Plan& plan, const sql::Dialect& dialect, groups::Limit limit);

}  // namespace assay::semantic
