#pragma once

#include "catalog/finder/finder.h"

namespace assay::catalog {

// What dbt last saw of an entry: {status, last_run, tests, freshness, stale_sources, origins}.
// The target folder's results come first; Elementary's tables fill in what those lack.
json::Object health_of(const Found& found, Finder& finder, std::vector<std::string>& warnings,
                       const Control& control);

}  // namespace assay::catalog
