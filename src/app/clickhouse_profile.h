#pragma once

#include "app/settings.h"
#include "query/warehouse/warehouse.h"
#include "server/mcp/registry.h"

namespace assay::app {

// Those of mcp-clickhouse's tools and prompts that the settings turn on.
void offer_clickhouse_profile(const Settings& settings, const warehouse::Warehouse& warehouse,
                              mcp::Registry& registry);

}  // namespace assay::app
