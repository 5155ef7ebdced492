#pragma once

#include "app/catalog_inputs.h"
#include "features/semantic/layer/runner.h"
#include "features/sql_metrics/metrics.h"

// Ties the semantic layer to the rest of the program.
namespace assay::app {

// `inputs` must outlive the layer.
semantic::Layer::Options layer_options(const Settings& settings, CatalogInputs& inputs);

// `aids` with the layer's metrics, and those that are defined in SQL.
catalog::Finder::Aids with_metrics(catalog::Finder::Aids aids, semantic::Layer& layer,
                                   sql_metrics::Metrics& in_sql);

// All but those that compute metrics.
void offer_semantic_tools(mcp::Registry& registry, const semantic::Runner& runner,
                          catalog::Finder& finder);

// Each model's {origin, format, tables, metrics, stale_reason}.
json::Array models_status(semantic::Layer& layer, std::vector<std::string>& problems,
                          const CallContext& context);

}  // namespace assay::app
