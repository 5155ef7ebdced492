#pragma once

#include <set>

#include "features/snapshots/definitions.h"
#include "query/warehouse/warehouse.h"

namespace assay::sql_metrics {

using Name = std::pair<snapshots::Kind, std::string>;

// The metrics and cubes that a definition's SQL and check name. They need not exist.
std::set<Name> read_by(const snapshots::Definition& definition,
                       const warehouse::Warehouse& warehouse);

// `names`, and all that they read, directly or through others.
std::set<Name> with_inputs(std::set<Name> names, const snapshots::Definitions& definitions,
                           const warehouse::Warehouse& warehouse);

// The ids of the sources that a definition reads, as Version::source_ids has them.
std::string source_ids_of(const snapshots::Definition& definition,
                          const snapshots::Definitions& definitions,
                          const warehouse::Warehouse& warehouse);

struct Dependent {
  snapshots::Kind kind = snapshots::Kind::kMetric;
  snapshots::Version version;
};

// The metrics and cubes that read this one, directly or through others. The nearest come first.
std::vector<Dependent> dependents_of(snapshots::Kind kind, const std::string& name,
                                     const snapshots::Definitions& definitions,
                                     const warehouse::Warehouse& warehouse);

}  // namespace assay::sql_metrics
