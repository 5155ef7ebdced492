#pragma once

#include "monitor/definitions.h"
#include "warehouse/warehouse.h"

namespace assay::monitor {

struct Dependent {
  Kind kind = Kind::kMetric;
  Version version;
};

// The metrics and cubes that read this one, directly or through others. The nearest come first.
std::vector<Dependent> dependents_of(Kind kind, const std::string& name,
                                     const Definitions& definitions,
                                     const warehouse::Warehouse& warehouse);

}  // namespace assay::monitor
