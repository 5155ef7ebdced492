#pragma once

#include "features/alerts/alerts.h"
#include "features/sql_metrics/tools/tools.h"

// What these functions are given must outlive the registry.
namespace assay::alerts {

// Adds the tools that read alerts, or preview a condition.
void add_alert_reading_tools(mcp::Registry& registry, sql_metrics::MetricsContext& metrics,
                             Alerts& alerts);
// Adds the tools that change alerts, or run them.
void add_alert_running_tools(mcp::Registry& registry, Alerts& alerts,
                             const warehouse::Warehouse& warehouse);

}  // namespace assay::alerts
