#pragma once

#include "monitor/metrics/evaluation.h"
#include "monitor/metrics/expansion.h"
#include "semantic/layer/runner.h"

namespace assay::monitor {

// Of a metric of the semantic layer. Throws INVALID_ARGUMENT for params or def_as_of.
std::unique_ptr<Evaluation> evaluate_model_metric(const semantic::Runner& runner,
                                                  const std::string& name, Conditions conditions,
                                                  Asker& asker);

}  // namespace assay::monitor
