#pragma once

#include "grafana/options.h"
#include "mcp/registry.h"
#include "store/store.h"
#include "warehouse/warehouse.h"

namespace assay::grafana {

// `tags` are added to each dashboard.
void add_tools(mcp::Registry& registry, const Options& options, std::vector<std::string> tags,
               const warehouse::Warehouse& warehouse, store::Store& store);

}  // namespace assay::grafana
