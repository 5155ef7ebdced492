#pragma once

#include "mcp/registry.h"
#include "warehouse/warehouse.h"

// `warehouse` must outlive the registry.
namespace assay::warehouse {

// execute_query, get_sample_data, get_result, explain_query and validate_sql.
void add_query_tools(mcp::Registry& registry, const Warehouse& warehouse);
// list_databases, list_tables and describe_table.
void add_schema_tools(mcp::Registry& registry, const Warehouse& warehouse);
// assay://results/... and assay://tables/...
void add_resources(mcp::Registry& registry, const Warehouse& warehouse);

// A database of the default source, with completion.
mcp::Blank database_blank(const Warehouse& warehouse);

}  // namespace assay::warehouse
