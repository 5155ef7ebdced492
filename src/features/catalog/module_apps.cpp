#include "features/catalog/module.h"
#include "features/catalog/tools/facet_tool.h"

namespace assay::catalog {
namespace {

using mcp::text_parameter;

mcp::App data_catalog() {
  return {.id = "data_catalog",
          .title = "Data Catalog",
          .position = 20,
          .tools = {"catalog_search_tool", "get_model_details", "describe_table", "get_sample_data",
                    "get_metric_details", "get_metric", "dashboard_dependents"},
          .openers = {{.name = "open_data_catalog",
                       .description = "Show the user the data catalog: search, profiles, samples, "
                                      "freshness and test results.",
                       .example = R"({"entity": "flights"})",
                       .parameters = {text_parameter("query", "Words to search for."),
                                      text_parameter("entity", "A model, table or metric to open."),
                                      text_parameter("entity_type", "model or metric."),
                                      text_parameter("etype", "The same.")}}}};
}

mcp::App model_lineage() {
  return {
      .id = "model_lineage",
      .title = "Model Lineage",
      .position = 30,
      .tools = {"get_model_subgraph", "catalog_search_tool", "get_model_details",
                "get_column_lineage"},
      .openers = {
          {.name = "open_model_lineage",
           .description =
               "Show the user a graph of what a model is made from and feeds, down to its columns.",
           .example = R"({"seed_model": "flights"})",
           .parameters = {text_parameter("seed_model", "The model to start at."),
                          text_parameter("direction", "upstream, downstream or both."),
                          {"depth", mcp::ValueType::kInteger, "Steps from it.", false, 1, 0, 5},
                          text_parameter("layer", "model, or semantic to show metrics too."),
                          text_parameter("title", "A heading for the view.")},
           .preview = mcp::preview_with("get_model_details", "seed_model", "model_name")}}};
}

}  // namespace

void Module::add_apps(mcp::Registry& registry) const {
  add_facet_tool(registry, *finder_);
  registry.add(data_catalog());
  registry.add(model_lineage());
}

}  // namespace assay::catalog
