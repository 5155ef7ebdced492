#include "app/semantic_parts.h"

#include "features/semantic/tools/tools.h"

namespace assay::app {

semantic::Layer::Options layer_options(const Settings& settings, CatalogInputs& inputs) {
  const CatalogSettings& catalog = settings.catalog;
  semantic::Layer::Options options{
      .paths = settings.models,
      .registry = catalog.semantic_registry,
      .source = settings.models_source.empty() ? catalog.dbt_source : settings.models_source,
      .refresh_seconds = catalog.refresh_seconds};
  if (catalog.docs.find("semantic_docs_index") != std::string::npos)
    options.docs_index = catalog.docs;
  if (catalog::dbt::Target* dbt = inputs.aids().dbt) {
    options.dbt_artifact = std::bind_front(&catalog::dbt::Target::choices, dbt);
    options.private_tables = std::bind_front(&catalog::dbt::Target::private_tables, dbt);
  }
  return options;
}

catalog::Finder::Aids with_metrics(catalog::Finder::Aids aids, semantic::Layer& layer,
                                   sql_metrics::Metrics& in_sql) {
  aids.metrics = [&layer, &in_sql](const CallContext& context) {
    const semantic::Models models = layer.current(context);
    catalog::Finder::Metrics metrics{.warnings = models.problems};
    if (auto catalog = in_sql.catalog()) metrics.catalogs.push_back(std::move(catalog));
    for (const auto& loaded : models.all) {
      metrics.catalogs.push_back(loaded->metrics);
      const std::string reason = layer.stale_reason(loaded->model, context);
      if (reason.empty()) continue;
      metrics.halted.push_back(loaded->metrics.get());
      metrics.warnings.push_back("The semantic registry is stale (" + reason +
                                 "), so none of its metrics runs.");
    }
    return metrics;
  };
  return aids;
}

void offer_semantic_tools(mcp::Registry& registry, const semantic::Runner& runner,
                          catalog::Finder& finder) {
  add_preflight_tool(registry, runner.layer(), finder);
  add_metric_tools(registry, runner.layer(), finder);
  if (!runner.layer().is_configured()) return;
  add_model_tools(registry, runner);
  add_definition_tool(registry, runner);
  add_reload_tool(registry, runner);
}

json::Array models_status(semantic::Layer& layer, std::vector<std::string>& problems,
                          const CallContext& context) {
  json::Array entries;
  try {
    semantic::Models models = layer.current(context);
    std::ranges::move(models.problems, std::back_inserter(problems));
    for (const auto& loaded : models.all) {
      const semantic::Model& model = loaded->model;
      const std::string reason = layer.stale_reason(model, context);
      if (!reason.empty())
        problems.push_back(model.origin + " was made from other dbt artifacts than those in use (" +
                           reason + "). Build it again.");
      entries.push_back(json::Object{{"origin", model.origin},
                                     {"format", name_of(model.format)},
                                     {"tables", model.tables.size()},
                                     {"metrics", loaded->metrics->entries().size()},
                                     {"stale_reason", json::string_or_null(reason)}});
    }
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kCancelled) throw;
    problems.emplace_back(error.what());
  }
  return entries;
}

}  // namespace assay::app
