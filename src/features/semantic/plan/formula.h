#pragma once

#include "features/semantic/plan/planner.h"

namespace assay::semantic {

// A ratio or a derived metric, given the value of each of its inputs. Division keeps its remainder
// on every engine.
Expr combine_inputs(const Metric& metric, std::vector<Expr> inputs);

// What a formula calls `input`.
const std::string& name_in_formula(const Input& input);

}  // namespace assay::semantic
