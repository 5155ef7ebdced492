#include "features/apps/apps.h"

#include <fmt/core.h>

#include "base/caller_id.h"
#include "base/crypto.h"
#include "base/text.h"
#include "server/mcp/dispatcher.h"

namespace assay::apps {
namespace {

using mcp::App;

struct Arguments {
  std::string app;
  std::string name;
  json::Object arguments;
};

json::Object viewer(const mcp::Registry& registry, const mcp::Call& call) {
  json::Array apps;
  for (const App& app : registry.declared_apps()) {
    if (registry.find_app(app.id) != nullptr) apps.emplace_back(app.id);
  }
  return {{"caller", call.caller.label.empty() ? caller_name(call.caller.id) : call.caller.label},
          {"role", role_name(call.caller.role)},
          {"is_signed_in", call.caller.authenticated},
          {"apps", std::move(apps)},
          {"base_url", mcp::page_url(call, "")}};
}

json::Fields forward_call(const mcp::Registry& registry, const Arguments& given, mcp::Call& call) {
  const App* app = registry.find_app(given.app);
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

std::string Shell::html(const App& app, bool is_hosted) const {
  const std::string_view script = is_hosted ? hosted_script : page_script;
  // A published page's frame inherits this policy, and then narrows it. frame-src keeps it from
  // leaving.
  const std::string scripts = is_hosted || app.runs_published_code
                                  ? "'unsafe-inline' 'unsafe-eval'"
                                  : "'sha256-" + to_base64(sha256_digest(script)) + "'";
  return fmt::format(
      R"(<!doctype html><html lang="en"><head><meta charset="utf-8"><meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src {}; )"
      R"(style-src 'unsafe-inline'; img-src data: blob:; font-src data:; connect-src {}; frame-src 'none'; base-uri 'none'; form-action 'self'">)"
      R"(<meta name="viewport" content="width=device-width, initial-scale=1"><link rel="icon" href="data:,"><title>{} · assay</title><style>{}</style></head>)"
      R"(<body><div id="shell" data-app="{}"></div><script>{}</script></body></html>)",
      scripts, is_hosted ? "'none'" : "'self'", app.title, style, app.id, script);
}

void serve_apps(mcp::Registry& registry, const Shell& shell) {
  using A = mcp::Argument<Arguments>;
  for (const App& app : registry.declared_apps()) {
    if (registry.find_app(app.id) == nullptr) continue;
    registry.add(mcp::Resource{.uri = uri_of(app),
                               .name = app.title,
                               .description = fmt::format("The page {}, inside a host.", app.title),
                               .app_html = [shell, &registry, id = app.id] {
                                 return shell.html(*registry.find_app(id), /*is_hosted=*/true);
                               }});
  }
  add_openers(registry);
  registry.add(mcp::make_tool<mcp::NoArguments>(
      {.name = "get_viewer",
       .role = Role::kViewer,
       .risk = mcp::Risk::kAppOnly,
       .example = R"({})"},
      {}, [&registry](const mcp::NoArguments& /*none*/, mcp::Call& call) {
        return viewer(registry, call);
      }));
  registry.add(mcp::make_tool<Arguments>(
      {.name = std::string(mcp::kAppGateway),
       .title = "Call a tool for an app",
       .toolset = "apps",
       .role = Role::kViewer,
       .risk = mcp::Risk::kAppOnly,
       .description = "For the apps. Each may call only its own tools.",
       .example = R"({"app": "hub", "name": "list_dashboards", "arguments": {"search": )"
                  R"("flight"}})"},
      {A("app", &Arguments::app, "Its id.").required(),
       A("name", &Arguments::name, "The tool.").required(),
       A("arguments", &Arguments::arguments, "Its arguments.")},
      std::bind_front(forward_call, std::cref(registry))));
}

}  // namespace assay::apps
