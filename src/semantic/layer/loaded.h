#pragma once

#include <memory>

#include "catalog/catalog.h"
#include "semantic/model.h"
#include "warehouse/private_tables.h"

namespace assay::semantic {

// A model with its search indexes. It never changes, so any number of threads may read it.
struct Loaded {
  explicit Loaded(Model loaded, std::string source);

  Model model;
  // An entry for each metric that a caller can name.
  std::shared_ptr<const catalog::Catalog> metrics;
  search::Index topics;  // Its documents are the model's topics.
};

// What a caller can learn of a metric, whichever kind of model it is in.
struct MetricFacts {
  MetricFacts(const Model& model, const Member& member);

  const Metric& metric;
  std::string objection;  // Why it does not run. Empty when it does.
  std::vector<std::string> dimensions;
  std::string time;  // The one of those that is its time, if any is.
  std::vector<std::string> grains;
};

// The members that a caller can name. None for a topic that is hidden.
std::vector<const Member*> public_members(const Topic& topic);

// `model` without what reads a private table, and without those tables' names in its prose.
Model veiled(Model model, const warehouse::PrivateTables& tables);

}  // namespace assay::semantic
