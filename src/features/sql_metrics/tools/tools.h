#pragma once

#include "features/catalog/finder/finder.h"
#include "features/sql_metrics/editing/proposals.h"
#include "features/sql_metrics/observations.h"
#include "server/mcp/registry.h"

namespace assay::sql_metrics {

// Metrics, cubes and proposals, wired together. Making it touches nothing.
struct MetricsContext {
  MetricsContext(store::Store& store, const warehouse::Warehouse& used_warehouse,
                 snapshots::Definitions& used_definitions, snapshots::Cubes& used_cubes,
                 const semantic::Runner& runner)
      : warehouse(used_warehouse),
        definitions(used_definitions),
        cubes(used_cubes),
        metrics(definitions, cubes.resolver(), runner),
        observations(store, definitions, metrics, cubes),
        editor(definitions, cubes, metrics),
        proposals(store, definitions.source_ids(), editor) {}

  const warehouse::Warehouse& warehouse;
  snapshots::Definitions& definitions;
  snapshots::Cubes& cubes;
  Metrics metrics;
  Observations observations;
  Editor editor;
  Proposals proposals;
};

// What the functions below are given must outlive the registry.

// Adds list_metrics, get_metric, metric, metric_dimensions and metric_lineage.
void add_metric_tools(mcp::Registry& registry, MetricsContext& feature,
                      const catalog::Finder& finder);
// Adds materialize_metric, metric_history, breaching_kpis and scoreboard.
void add_history_tools(mcp::Registry& registry, MetricsContext& feature);
// Adds pivot and compare.
void add_shaping_tools(mcp::Registry& registry, MetricsContext& feature, std::size_t max_cells);
// Adds edit_metric, edit_cube and set_category.
void add_editing_tools(mcp::Registry& registry, MetricsContext& feature);
void add_proposal_tools(mcp::Registry& registry, MetricsContext& feature, catalog::Finder& finder);
// Adds accept_proposal and reject_proposal. They are for people: no model may be offered them.
void add_review_tools(mcp::Registry& registry, MetricsContext& feature);

}  // namespace assay::sql_metrics
