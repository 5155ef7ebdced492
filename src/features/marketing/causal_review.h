#pragma once

#include <map>

#include "features/marketing/check.h"
#include "features/marketing/dag.h"

namespace assay::marketing {

// A regression, and what its author believes to cause what.
struct CausalClaim {
  Dag dag;
  std::size_t outcome = 0;
  Dag::Nodes media;
  Dag::Nodes controls;
  Dag::Nodes unobserved;
  std::map<std::size_t, double> times;         // Where they are known. Lower is earlier.
  std::map<std::size_t, Dag::Nodes> contains;  // The parts that a variable is the sum of.
};

// Runs the checks acyclic, time_order, nested_regressors, back_doors, non_media_control and
// media_reach_outcome.
std::vector<Check> review(const CausalClaim& claim);

}  // namespace assay::marketing
