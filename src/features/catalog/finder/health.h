#pragma once

#include "features/catalog/finder/finder.h"

namespace assay::catalog {

// What dbt last saw of an entry: {status, last_run, tests, freshness, stale_sources, origins}.
// Of each run and test, the later of the target folder's result and Elementary's.
json::Object health_of(const Found& found, Finder& finder, std::vector<std::string>& warnings,
                       const CallContext& context);

}  // namespace assay::catalog
