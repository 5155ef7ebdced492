#pragma once

#include "features/catalog/finder/finder.h"
#include "features/catalog/reference/docs.h"
#include "features/catalog/reference/lessons.h"
#include "features/catalog/reference/query_rules.h"
#include "server/mcp/registry.h"

// The arguments of each add_ function must outlive the registry.
namespace assay::catalog {

// find. `docs` may be null.
void add_find_tool(mcp::Registry& registry, Finder& finder, watched_files::Watched<Docs>* docs);
// search_models, discover_models and search_data. `docs` may be null.
void add_search_tools(mcp::Registry& registry, Finder& finder, watched_files::Watched<Docs>* docs);
// get_model_details and get_relevant_columns.
void add_model_tools(mcp::Registry& registry, Finder& finder);
// get_upstream_lineage, get_downstream_impact, get_model_subgraph and get_column_lineage.
void add_lineage_tools(mcp::Registry& registry, Finder& finder);
// describe_table.
void add_describe_tool(mcp::Registry& registry, Finder& finder);
// profile_schema and get_dimension_values.
void add_profile_tools(mcp::Registry& registry, Finder& finder);

// search_docs, get_doc_chunk, get_docs_overview and get_docs_context.
void add_docs_tools(mcp::Registry& registry, Finder& finder, watched_files::Watched<Docs>& docs);
// search_dbt_knowledge and get_dbt_change_context.
void add_knowledge_tools(mcp::Registry& registry, Finder& finder,
                         watched_files::Watched<Lessons>& lessons);
// get_clickhouse_query_rules.
void add_rules_tool(mcp::Registry& registry, const Finder& finder, QueryRules rules);

}  // namespace assay::catalog
