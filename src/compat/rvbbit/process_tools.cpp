#include "compat/rvbbit/process_tools.h"

namespace assay::compat::rvbbit {
namespace {

struct ProcessArguments {
  std::string slug;
  std::int64_t unused = 0;
  bool restart = false;
};
using ProcessArgument = mcp::Argument<ProcessArguments>;

json::Object status(const dashboards::DashboardContext& feature, const ProcessArguments& given,
                    mcp::Call& call) {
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

void add_process_tools(mcp::Registry& registry, const dashboards::DashboardContext& feature) {
  registry.add(mcp::make_tool<mcp::NoArguments>(
      {.name = "tanstack_chart_template",
       .title = "Start a chart page",
       .toolset = "dashboards",
       .role = Role::kViewer,
       .risk = mcp::Risk::kReadOnly,
       .description =
           "The same as dashboard_template. Pages here have Chart.js, and not TanStack Charts.",
       .example = R"({})"},
      {}, [&registry](const mcp::NoArguments& /*none*/, mcp::Call& call) {
        return registry.run("dashboard_template", json::Object(), call);
      }));
  const ProcessArgument slug("slug", &ProcessArguments::slug, "As it was published.");
  const auto hosted = std::bind_front(status, std::cref(feature));
  registry.add(mcp::make_tool<ProcessArguments>(
      {.name = "start_live_app",
       .title = "Start a live app's process",
       .toolset = "dashboards",
       .role = Role::kViewer,
       .risk = mcp::Risk::kReadOnly,
       .description = "Confirm that an HTML app is served. It needs no process.",
       .example = R"({"slug": "airport-count"})"},
      {ProcessArgument(slug).required(),
       ProcessArgument("version", &ProcessArguments::unused, "Ignored."),
       ProcessArgument("restart", &ProcessArguments::restart, "Ignored."),
       ProcessArgument("port", &ProcessArguments::unused, "Ignored.")},
      hosted));
  registry.add(mcp::make_tool<ProcessArguments>(
      {.name = "stop_live_app",
       .title = "Stop a live app's process",
       .toolset = "dashboards",
       .role = Role::kViewer,
       .risk = mcp::Risk::kReadOnly,
       .description = "Does nothing for an HTML app. delete_dashboard takes one down.",
       .example = R"({"slug": "airport-count"})"},
      {ProcessArgument(slug).required()}, hosted));
  registry.add(mcp::make_tool<ProcessArguments>({.name = "live_app_status",
                                                 .title = "Get a live app's state",
                                                 .toolset = "dashboards",
                                                 .role = Role::kViewer,
                                                 .risk = mcp::Risk::kReadOnly,
                                                 .description = "Say whether an app is served.",
                                                 .example = R"({"slug": "airport-count"})"},
                                                {slug}, hosted));
}

}  // namespace assay::compat::rvbbit
