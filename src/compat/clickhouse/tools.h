#pragma once

#include "compat/clickhouse/chdb_source.h"
#include "query/warehouse/warehouse.h"
#include "server/mcp/registry.h"

// The names and shapes of mcp-clickhouse. These functions' arguments must outlive the registry.
namespace assay::compat::clickhouse {

// run_query, list_databases and list_tables, on the default source.
void add_server_tools(mcp::Registry& registry, const warehouse::Warehouse& warehouse,
                      bool may_write);

// run_chdb_select_query.
void add_chdb_tool(mcp::Registry& registry, const warehouse::Warehouse& warehouse,
                   ChdbSource::Options options);

}  // namespace assay::compat::clickhouse
