#pragma once

#include <set>

#include "features/snapshots/definitions.h"
#include "query/warehouse/warehouse.h"

namespace assay::monitor {

using Name = std::pair<Kind, std::string>;

// The metrics and cubes that its SQL and its check name. They need not exist.
std::set<Name> read_by(const Definition& definition, const warehouse::Warehouse& warehouse);

// `names`, and all that they read, directly or through others.
std::set<Name> with_inputs(std::set<Name> names, const Definitions& definitions,
                           const warehouse::Warehouse& warehouse);

// As Version has them.
std::string source_ids_of(const Definition& definition, const Definitions& definitions,
                          const warehouse::Warehouse& warehouse);

struct Dependent {
  Kind kind = Kind::kMetric;
  Version version;
};

// The metrics and cubes that read this one, directly or through others. The nearest come first.
std::vector<Dependent> dependents_of(Kind kind, const std::string& name,
                                     const Definitions& definitions,
                                     const warehouse::Warehouse& warehouse);

}  // namespace assay::monitor
