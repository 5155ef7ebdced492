#pragma once

#include "features/catalog/finder/finder.h"

namespace assay::catalog {

// What dbt last saw of an entry: {status, last_run, tests, freshness, stale_sources, origins}.
// Where both the target folder and Elementary have a result for a run or test, the later one
// counts.
json::Object health_of(const Found& found, Finder& finder, std::vector<std::string>& warnings,
                       const CallContext& context);

}  // namespace assay::catalog
