#include "features/apps/module.h"

#include "base/text.h"
#include "base/web/assets.h"
#include "features/apps/tools.h"

namespace assay::apps {
namespace {

constexpr Shell kShell{assay_shell_js, assay_hosted_js, assay_shell_css};

}  // namespace

void ExplorerModule::add_tools(mcp::Registry& registry) {
  add_archive_tools(registry, services().store, research_.projects());
  add_facet_tool(registry, catalog_.finder());
  add_exploring_tools(registry, catalog_.finder(), reports_.context());
}

void Module::add_tools(mcp::Registry& registry) {
  add_token_tools(registry, services().store,
                  services().settings.serving.sign_in.uses_database_roles());
  mcp::Registry reviewing;
  add_review_tools(reviewing, metrics_.context());
  for (const mcp::Tool& tool : reviewing.declared_tools())
    registry.add(
        mcp::Tool{app_tool(tool.info.name.c_str(), Role::kAdmin), tool.parameters, tool.handler});
  add_apps(registry, kShell);
}

void Module::add_routes(const toolkit::Routes& routes) {
  const mcp::Registry& registry = services().dispatcher.registry();
  if (offered_apps(registry).empty()) return;
  const auto html = [&registry](const std::string& id) {
    const App* app = find_app(registry, id);
    return app == nullptr ? std::nullopt : std::optional(kShell.html(*app, /*is_hosted=*/false));
  };
  const auto is_for_people = [&registry](const std::string& id, const std::string& tool) {
    const App* app = find_app(registry, id);
    return app != nullptr && contains(app->people_tools, tool);
  };
  add_page_routes(routes.list, {services().dispatcher, html, is_for_people}, routes.authenticator,
                  routes.gate);
}

}  // namespace assay::apps
