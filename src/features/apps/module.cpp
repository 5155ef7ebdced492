#include "features/apps/module.h"

#include "base/web/assets.h"
#include "features/apps/apps.h"
#include "features/apps/token_tools.h"

namespace assay::apps {
namespace {

constexpr Shell kShell{assay_shell_js, assay_hosted_js, assay_shell_css};

mcp::App hub() {
  return {
      .id = "hub",
      .title = "Hub",
      .position = 0,
      .tools = {"list_dashboards", "get_dashboard_thumbnail", "list_report_archive",
                "list_proposals", "get_proposal", "get_metric", "describe_cube", "search_activity"},
      .people_tools = {"accept_proposal", "reject_proposal", "list_tokens", "create_token",
                       "revoke_token"},
      .openers = {{.name = "open_hub",
                   .description = "Show the user the hub: their reports and the team's dashboards.",
                   .example = R"({"query": "flight"})",
                   .parameters = {mcp::text_parameter("query", "Words to search for.")}}}};
}

// The command line has these tools too. Here they lose their toolset, so only a page reaches them.
void add_proposal_decisions(mcp::Registry& registry, sql_metrics::MetricsContext& metrics) {
  mcp::Registry decisions;
  add_review_tools(decisions, metrics);
  for (mcp::Tool tool : decisions.declared_tools()) {
    tool.info.toolset.clear();
    tool.info.risk = mcp::Risk::kAppOnly;
    registry.add(std::move(tool));
  }
}

}  // namespace

void Module::add_tools(mcp::Registry& registry) {
  add_token_tools(registry, services().store,
                  services().settings.serving.sign_in.uses_database_roles());
  add_proposal_decisions(registry, metrics_.context());
  registry.add(hub());
  serve_apps(registry, kShell);
}

void Module::add_routes(const toolkit::Routes& routes) {
  const mcp::Registry& registry = services().dispatcher.registry();
  const auto is_on = [&](const mcp::App& app) { return registry.find_app(app.id) != nullptr; };
  if (std::ranges::none_of(registry.declared_apps(), is_on)) return;
  const auto html = [](const mcp::App& app) { return kShell.html(app, /*is_hosted=*/false); };
  add_page_routes(routes.list, {services().dispatcher, html}, routes.authenticator, routes.gate);
}

}  // namespace assay::apps
