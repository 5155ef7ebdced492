#pragma once

#include "features/catalog/finder/finder.h"
#include "features/reports/tools/context.h"

namespace assay::metric_lab {

// The tools that the Metric Lab's page calls. `finder` and `reports` must outlive the registry.
void add_exploring_tools(mcp::Registry& registry, catalog::Finder& finder,
                         reports::ReportContext& reports);

}  // namespace assay::metric_lab
