#pragma once

#include "features/grafana/options.h"
#include "platform/store/store.h"
#include "query/warehouse/warehouse.h"
#include "server/mcp/registry.h"

namespace assay::grafana {

// `tags` are added to each dashboard.
void add_tools(mcp::Registry& registry, const Options& options, std::vector<std::string> tags,
               const warehouse::Warehouse& warehouse, store::Store& store);

}  // namespace assay::grafana
