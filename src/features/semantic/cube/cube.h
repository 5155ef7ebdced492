#pragma once

#include "features/semantic/plan/plan.h"
#include "features/semantic/query.h"

// Cube's models, and Cube's rules for joining them.
namespace assay::semantic::cube {

// Throws a Rejection, which also holds the `faults` found so far.
Plan plan(const Model& model, const Query& query, Faults& faults);

}  // namespace assay::semantic::cube
