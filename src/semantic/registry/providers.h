#pragma once

#include "semantic/faults.h"
#include "semantic/plan/planner.h"

namespace assay::semantic::registry {

// Where a dimension's values come from, for the metrics of one table.
struct Provider {
  std::vector<const Join*> joins;  // None repeats a row.
  const Dimension* dimension = nullptr;
  std::optional<Grain> grain;  // When it is rolled up to a coarser one.
};

// What `name` is for `metric`, which is an aggregate. What is wrong goes to `faults`.
std::optional<Provider> find_provider(const Model& model, const Metric& metric,
                                      const std::string& name, Planner& planner, Faults& faults);

}  // namespace assay::semantic::registry
