#pragma once

#include <memory>

#include "features/catalog/catalog.h"
#include "features/semantic/layer/facts.h"

namespace assay::semantic {

// A model with its search indexes. It never changes, so any number of threads may read it.
struct Loaded {
  explicit Loaded(Model loaded, const std::string& source);

  Model model;
  // An entry for each metric that a caller can name.
  std::shared_ptr<const catalog::Catalog> metrics;
  search::Index topics;  // Its documents are the model's topics.
};

}  // namespace assay::semantic
