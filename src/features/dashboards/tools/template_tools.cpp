#include "base/content/text_folder.h"
#include "base/text.h"
#include "features/dashboards/tools/context.h"

namespace assay::dashboards {
namespace {

using mcp::Call;

struct Arguments {
  std::string slug;
  std::string runtime_kind = "html";
  std::string app_kind = "dashboard";
  std::int64_t unused = 0;
  bool restart = false;
};
using A = mcp::Argument<Arguments>;

json::Object page_template(const Arguments& given, Call& /*call*/) {
  if (!equals_ignoring_case(given.runtime_kind, "html"))
    throw Error(ErrorCode::kInvalidArgument, "The only runtime is html: assay runs no Python.");
  return {{"template_html", content("dashboard/template.html")},
          {"how_to_use", content("dashboard/how_to_use.md")},
          {"manifest", json::Object{{"runtime_kind", "html"}, {"app_kind", given.app_kind}}}};
}

json::Object status(const DashboardContext& feature, const Arguments& given, Call& call) {
  json::Object reply = {
      {"state", "hosted"},
      {"running", true},
      {"port", nullptr},
      {"log_tail", ""},
      {"note", "An HTML app is always served, so there is nothing to start or stop."}};
  if (!given.slug.empty())
    reply["url"] = describe(feature.dashboards.head(given.slug, 0, call.caller), call)["url"];
  return reply;
}

}  // namespace

void add_template_tools(mcp::Registry& registry) {
  const auto add = [&](const char* name, const char* title, const char* description,
                       std::vector<A> arguments, auto handler) {
    registry.add(mcp::make_tool<Arguments>(
        dashboard_tool(name, title, Role::kViewer, mcp::Risk::kReadOnly, description),
        std::move(arguments), handler));
  };
  add("dashboard_template", "Start a dashboard",
      "Get a working dashboard page to adapt, and the rules that a published page must follow.", {},
      page_template);
  add("live_app_template", "Start a live app",
      "Get the template and the manifest for an HTML live app.",
      {A("runtime_kind", &Arguments::runtime_kind, "Only html."),
       A("app_kind", &Arguments::app_kind, "A label.")},
      page_template);
}

void add_process_tools(mcp::Registry& registry, DashboardContext& feature) {
  const auto add = [&](const char* name, const char* title, const char* description,
                       std::vector<A> arguments, auto handler) {
    registry.add(mcp::make_tool<Arguments>(
        dashboard_tool(name, title, Role::kViewer, mcp::Risk::kReadOnly, description),
        std::move(arguments), handler));
  };
  add("tanstack_chart_template", "Start a chart page",
      "The same as dashboard_template. Pages here have Chart.js, and not TanStack Charts.", {},
      page_template);
  const A slug("slug", &Arguments::slug, "As it was published.");
  const auto hosted = std::bind_front(status, std::cref(feature));
  add("start_live_app", "Start a live app's process",
      "Confirm that an HTML app is served. It needs no process.",
      {A(slug).required(), A("version", &Arguments::unused, "Ignored."),
       A("restart", &Arguments::restart, "Ignored."), A("port", &Arguments::unused, "Ignored.")},
      hosted);
  add("stop_live_app", "Stop a live app's process",
      "Does nothing for an HTML app. delete_dashboard takes one down.", {A(slug).required()},
      hosted);
  add("live_app_status", "Get a live app's state", "Say whether an app is served.", {slug}, hosted);
}

}  // namespace assay::dashboards
