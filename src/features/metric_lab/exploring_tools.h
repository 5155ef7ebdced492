#pragma once

#include "features/catalog/finder/finder.h"
#include "features/reports/tools/context.h"
#include "features/semantic/layer/runner.h"

namespace assay::metric_lab {

// The tools that the Metric Lab's page calls. The other arguments must outlive the registry.
void add_exploring_tools(mcp::Registry& registry, catalog::Finder& finder,
                         const semantic::Runner& runner, reports::ReportContext& reports);

}  // namespace assay::metric_lab
