#pragma once

#include "app/semantic_parts.h"
#include "platform/store/store.h"
#include "query/warehouse/warehouse.h"
#include "server/mcp/tool.h"

namespace assay::app {

// system_status. It reports a fault of a source or of the store, and does not fail with it.
mcp::Tool status_tool(const warehouse::Warehouse& warehouse, store::Store& store,
                      CatalogInputs& inputs, semantic::Layer& layer);

}  // namespace assay::app
