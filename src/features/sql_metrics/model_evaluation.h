#pragma once

#include "features/semantic/layer/runner.h"
#include "features/sql_metrics/evaluation.h"
#include "features/sql_metrics/expansion.h"

namespace assay::sql_metrics {

// Evaluates a metric of the semantic layer. Throws INVALID_ARGUMENT for params or def_as_of.
std::unique_ptr<Evaluation> evaluate_model_metric(const semantic::Runner& runner,
                                                  const std::string& name, Conditions conditions,
                                                  warehouse::QuerySession& session);

}  // namespace assay::sql_metrics
