#pragma once

#include "features/alerts/state.h"
#include "features/sql_metrics/metrics.h"

namespace assay::alerts {

inline constexpr std::size_t kMaxEntities = 10'000;

struct ConditionResult {
  EntityResults results;
  warehouse::ResultTable rows;  // The rows that the results came from.
  bool is_stored = false;
};

// Runs a condition. The result of a SQL condition is not stored: whoever shows it must do that.
ConditionResult evaluate(const Condition& condition, bool is_aggregate,
                         const sql_metrics::Metrics& metrics, warehouse::QuerySession& session);

// Whether `score` is further on the failing side than `other`.
bool is_worse(const Condition& condition, const json::Value& score, const json::Value& other);

}  // namespace assay::alerts
