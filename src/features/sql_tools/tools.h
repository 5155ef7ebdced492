#pragma once

#include "query/warehouse/warehouse.h"
#include "server/mcp/registry.h"

namespace assay::warehouse {
class Exports;
class Jobs;
class Sandboxes;
class SavedQueries;
class Scratch;
}  // namespace assay::warehouse

// The arguments of each add_ function must outlive the registry.
namespace assay::sql_tools {

// execute_query, get_sample_data, get_result, delete_result, explain_query and validate_sql.
void add_query_tools(mcp::Registry& registry, const warehouse::Warehouse& warehouse);
// run_sql_multi.
void add_batch_tool(mcp::Registry& registry, const warehouse::Warehouse& warehouse);

// start_query, get_query_results and cancel_query, and background queries as MCP tasks.
void add_job_tools(mcp::Registry& registry, const warehouse::Warehouse& warehouse,
                   warehouse::Exports& exports, warehouse::Jobs& jobs);

// save_query, run_saved_query, list_saved_queries and delete_saved_query.
void add_saved_query_tools(mcp::Registry& registry, const warehouse::Warehouse& warehouse,
                           warehouse::SavedQueries& saved);

// export_query, list_exports and delete_export.
void add_export_tool(mcp::Registry& registry, const warehouse::Warehouse& warehouse,
                     warehouse::Exports& exports, warehouse::Jobs& jobs);

// create_scratch_table, list_scratch_tables and drop_scratch_table.
void add_scratch_tools(mcp::Registry& registry, const warehouse::Warehouse& warehouse,
                       warehouse::Scratch& scratch);

// create_simulation_sandbox, query_sandbox, list_sandboxes and destroy_sandbox.
void add_sandbox_tools(mcp::Registry& registry, const warehouse::Warehouse& warehouse,
                       warehouse::Sandboxes& sandboxes);

// list_sources, list_databases and list_tables.
void add_schema_tools(mcp::Registry& registry, const warehouse::Warehouse& warehouse);
// assay://results/... and assay://tables/...
void add_resources(mcp::Registry& registry, const warehouse::Warehouse& warehouse);

}  // namespace assay::sql_tools
