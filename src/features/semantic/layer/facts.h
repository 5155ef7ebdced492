#pragma once

#include "features/semantic/model.h"

namespace assay::semantic {

// What a caller can learn of a metric, whichever kind of model it is in.
struct MetricFacts {
  // It may stop looking for dimensions once it has `enough`.
  MetricFacts(const Model& model, const Member& member, std::size_t enough = SIZE_MAX);

  const Metric& metric;
  std::string objection;  // Why it does not run. Empty when it does.
  std::vector<std::string> dimensions;
  std::string time;  // The dimension that is the metric's time, if any is.
  std::vector<std::string> grains;
};

// The members that a caller can name. None for a topic that is hidden.
std::vector<const Member*> public_members(const Topic& topic);

}  // namespace assay::semantic
