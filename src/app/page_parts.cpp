#include "app/page_parts.h"

#include "compat/cerebro/scaffold/tools.h"
#include "features/apps/tools.h"
#include "features/grafana/tools.h"

namespace assay::app {

// NOLINTBEGIN(*-avoid-c-arrays,readability-identifier-naming): cmake/Pages.cmake defines them.
extern "C" const char assay_shell_js[];
extern "C" const char assay_hosted_js[];
extern "C" const char assay_shell_css[];
extern "C" const char assay_frame_js[];
// NOLINTEND(*-avoid-c-arrays,readability-identifier-naming)

namespace {

void offer_exports(const Settings& settings, Assembly& assembly) {
  const PageSettings& own = settings.pages;
  std::vector<std::string> tags = {"assay", "ai-generated"};
  if (settings.profile == "cerebro") tags.emplace_back("cerebro-mcp");
  if (own.grafana.is_enabled)
    grafana::add_tools(assembly.registry, own.grafana, tags, assembly.warehouse, *assembly.store);
  if (!own.scaffolds) return;
  if (!fs::is_directory(own.metrics_dashboard))
    throw Error(
        ErrorCode::kInvalidArgument,
        "With DASHBOARD_BUILDER_ENABLED, METRICS_DASHBOARD_PATH must be a folder that exists.");
  scaffold::add_tools(assembly.registry, own.metrics_dashboard, assembly.finder);
}

}  // namespace

apps::Shell shell() {
  return {assay_shell_js, assay_hosted_js, assay_shell_css};
}

const char* frame_runtime() {
  return assay_frame_js;
}

void offer_pages(const Settings& settings, Assembly& assembly) {
  mcp::Registry& registry = assembly.registry;
  add_template_tools(registry, assembly.dashboards, settings.profile == "rvbbit");
  add_publishing_tools(registry, assembly.dashboards);
  add_reading_tools(registry, assembly.dashboards);
  add_capture_tools(registry, assembly.dashboards);
  apps::add_token_tools(registry, *assembly.store, settings.serving.sign_in.uses_database_roles());
  mcp::Registry reviewing;
  add_review_tools(reviewing, assembly.metrics);
  for (const mcp::Tool* tool : reviewing.tools_for(Caller::local()))
    registry.add(mcp::Tool{apps::app_tool(tool->info.name.c_str(), Role::kAdmin), tool->parameters,
                           tool->handler});
  if (settings.has_own_tools()) {
    apps::add_archive_tools(registry, *assembly.store, assembly.projects);
    apps::add_facet_tool(registry, assembly.finder);
    apps::add_exploring_tools(registry, assembly.finder, assembly.reports);
    offer_exports(settings, assembly);
  }
  add_apps(registry, shell());
}

}  // namespace assay::app
