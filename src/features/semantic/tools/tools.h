#pragma once

#include "features/catalog/finder/finder.h"
#include "features/semantic/layer/runner.h"
#include "server/mcp/registry.h"

// The arguments of each add_ function must outlive the registry.
namespace assay::semantic {

// query_metrics, explain_metric_query and run_query.
void add_query_tools(mcp::Registry& registry, const Runner& runner);

// discover_metrics, which also answers when no model is configured.
void add_discovery_tool(mcp::Registry& registry, Layer& layer, catalog::Finder& finder);
// get_metric_details.
void add_details_tool(mcp::Registry& registry, Layer& layer, catalog::Finder& finder);

// search_model and describe_model.
void add_model_tools(mcp::Registry& registry, const Runner& runner);

// get_semantic_definition, and the resources that call it.
void add_definition_tool(mcp::Registry& registry, const Runner& runner);

// reload_semantic_registry.
void add_reload_tool(mcp::Registry& registry, const Runner& runner);

// preflight_analytics_request, which also answers when no model is configured.
void add_preflight_tool(mcp::Registry& registry, Layer& layer, catalog::Finder& finder);

}  // namespace assay::semantic
