#pragma once

#include "features/dashboards/tools/context.h"

namespace assay::compat::rvbbit {

// RVBBIT's tools for a live app's process, which an HTML page does not need, and its chart
// template. Call it after the dashboard tools are added. `feature` must outlive the registry.
void add_process_tools(mcp::Registry& registry, const dashboards::DashboardContext& feature);

}  // namespace assay::compat::rvbbit
