#pragma once

#include "features/semantic/faults.h"
#include "features/semantic/plan/planner.h"

namespace assay::semantic::registry {

// Where a dimension's values come from, for the metrics of one table.
struct Provider {
  std::vector<const Join*> joins;  // None repeats a row.
  const Dimension* dimension = nullptr;
  std::optional<Grain> grain;  // When it is rolled up to a coarser one.
};

// "date" for "day", and "day" for "date". Otherwise empty.
std::string_view day_alias(std::string_view name);

// What `name` is from the table `root`, as far as `metric` allows it. What is wrong goes to
// `faults`.
std::optional<Provider> find_provider(const Model& model, std::size_t root, const Metric& metric,
                                      const std::string& name, Planner& planner, Faults& faults);

}  // namespace assay::semantic::registry
