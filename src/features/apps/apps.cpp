#include "features/apps/apps.h"

#include <fmt/core.h>

#include "base/caller_id.h"
#include "base/crypto.h"
#include "base/text.h"
#include "server/mcp/dispatcher.h"

namespace assay::apps {
namespace {

std::span<const App> all_apps() {
  static const std::vector<App> apps = {
      {"hub",
       "Hub",
       {"list_dashboards", "get_dashboard_thumbnail", "list_report_archive", "list_proposals",
        "get_proposal", "get_metric", "describe_cube", "search_activity"},
       {"accept_proposal", "reject_proposal", "list_tokens", "create_token", "revoke_token"}},
      {"report_studio",
       "Report Studio",
       {"list_report_archive", "get_report_archive_entry", "get_report_export_info",
        "rename_report_archive_entry", "share_report_archive_entry",
        "delete_report_archive_entry"}},
      {"data_catalog",
       "Data Catalog",
       {"catalog_search_tool", "get_model_details", "describe_table", "get_sample_data",
        "get_metric_details", "get_metric", "dashboard_dependents"}},
      {"model_lineage",
       "Model Lineage",
       {"get_model_subgraph", "catalog_search_tool", "get_model_details", "get_column_lineage"}},
      {"metric_lab",
       "Metric Lab",
       {"explore", "catalog_search_tool", "list_metrics", "get_explorable_fields",
        "save_exploration"}},
      {"contract_explorer",
       "Contract Explorer",
       {"contract_explore", "list_chains", "contract_call_function", "contract_read_history",
        "contract_decode_transaction_input", "contract_decode_receipt_logs"}},
      {"dashboard", "Dashboard", {"get_dashboard_frame", "dashboard_query"}}};
  return apps;
}

struct Arguments {
  std::string app;
  std::string name;
  json::Object arguments;
};

json::Object viewer(const mcp::Registry& registry, const mcp::Call& call) {
  json::Array apps;
  for (const App* app : offered_apps(registry)) apps.emplace_back(app->id);
  return {{"caller", call.caller.label.empty() ? caller_name(call.caller.id) : call.caller.label},
          {"role", role_name(call.caller.role)},
          {"is_signed_in", call.caller.authenticated},
          {"apps", std::move(apps)},
          {"base_url", mcp::page_url(call, "")}};
}

json::Fields pass_on(const mcp::Registry& registry, const Arguments& given, mcp::Call& call) {
  const App* app = find_app(registry, given.app);
  if (app == nullptr)
    throw Error(ErrorCode::kNotFound, "There is no app " + abbreviate(given.app) + ".");
  if (contains(app->people_tools, given.name))
    throw Error(ErrorCode::kNotAllowed,
                given.name + " needs a person who has signed in with a browser.",
                "Open the hub at the server's own address.");
  if (given.name != "get_viewer" && !contains(app->tools, given.name))
    throw Error(ErrorCode::kNotAllowed,
                fmt::format("The app {} may not call {}.", app->id, abbreviate(given.name)));
  call.forward = {given.name, given.arguments};
  return {};
}

}  // namespace

std::vector<const App*> offered_apps(const mcp::Registry& registry) {
  std::vector<const App*> offered;
  for (const App& app : all_apps()) {
    if (registry.find_tool(app.tools.front()) != nullptr) offered.push_back(&app);
  }
  return offered;
}

const App* declared_app(std::string_view id) {
  return &*std::ranges::find(all_apps(), id, &App::id);
}

const App* find_app(const mcp::Registry& registry, std::string_view id) {
  for (const App* app : offered_apps(registry)) {
    if (app->id == id) return app;
  }
  return nullptr;
}

std::string Shell::html(const App& app, bool is_hosted) const {
  const std::string_view script = is_hosted ? hosted_script : page_script;
  // A dashboard's frame inherits this policy, and then narrows it. frame-src keeps it from leaving.
  const std::string scripts = is_hosted || app.id == "dashboard"
                                  ? "'unsafe-inline' 'unsafe-eval'"
                                  : "'sha256-" + to_base64(sha256_digest(script)) + "'";
  return fmt::format(
      R"(<!doctype html><html lang="en"><head><meta charset="utf-8"><meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src {}; )"
      R"(style-src 'unsafe-inline'; img-src data: blob:; font-src data:; connect-src {}; frame-src 'none'; base-uri 'none'; form-action 'self'">)"
      R"(<meta name="viewport" content="width=device-width, initial-scale=1"><link rel="icon" href="data:,"><title>{} · assay</title><style>{}</style></head>)"
      R"(<body><div id="shell" data-app="{}"></div><script>{}</script></body></html>)",
      scripts, is_hosted ? "'none'" : "'self'", app.title, style, app.id, script);
}

void add_apps(mcp::Registry& registry, const Shell& shell) {
  using A = mcp::Argument<Arguments>;
  for (const App* app : offered_apps(registry))
    registry.add(
        mcp::Resource{.uri = uri_of(app->id),
                      .name = std::string(app->title),
                      .description = fmt::format("The page {}, inside a host.", app->title),
                      .app_html = [shell, app] { return shell.html(*app, /*is_hosted=*/true); }});
  add_openers(registry);
  registry.add(mcp::make_tool<mcp::NoArguments>(
      app_tool("get_viewer"), {}, [&registry](const mcp::NoArguments& /*none*/, mcp::Call& call) {
        return viewer(registry, call);
      }));
  registry.add(
      mcp::make_tool<Arguments>({.name = std::string(mcp::kAppGateway),
                                 .title = "Call a tool for an app",
                                 .toolset = "apps",
                                 .role = Role::kViewer,
                                 .risk = mcp::Risk::kAppOnly,
                                 .description = "For the apps. Each may call only its own tools."},
                                {A("app", &Arguments::app, "Its id.").required(),
                                 A("name", &Arguments::name, "The tool.").required(),
                                 A("arguments", &Arguments::arguments, "Its arguments.")},
                                std::bind_front(pass_on, std::cref(registry))));
}

}  // namespace assay::apps
