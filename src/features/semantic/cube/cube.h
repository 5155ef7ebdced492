#pragma once

#include "features/semantic/cube/costs.h"
#include "features/semantic/plan/plan.h"
#include "features/semantic/query.h"

// Cube's models, and Cube's rules for joining them.
namespace assay::semantic::cube {

// Throws a Rejection, which also holds the `faults` found so far. With `costs` it gives the quick
// plan, which has the same rows. Only the plain plan makes every check, so make that one first.
Plan plan(const Model& model, const Query& query, Faults& faults, const Costs* costs = nullptr);

}  // namespace assay::semantic::cube
