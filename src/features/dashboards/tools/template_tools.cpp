#include "base/content/text_folder.h"
#include "base/text.h"
#include "features/dashboards/tools/context.h"

namespace assay::dashboards {
namespace {

using mcp::Call;

struct TemplateArguments {
  std::string runtime_kind = "html";
  std::string app_kind = "dashboard";
};
using TemplateArgument = mcp::Argument<TemplateArguments>;

json::Object page_template(const TemplateArguments& given, Call& /*call*/) {
  if (!equals_ignoring_case(given.runtime_kind, "html"))
    throw Error(ErrorCode::kInvalidArgument, "The only runtime is html: assay runs no Python.");
  return {{"template_html", content("dashboard/template.html")},
          {"how_to_use", content("dashboard/how_to_use.md")},
          {"manifest", json::Object{{"runtime_kind", "html"}, {"app_kind", given.app_kind}}}};
}

}  // namespace

void add_template_tools(mcp::Registry& registry) {
  registry.add(mcp::make_tool<TemplateArguments>(
      {.name = "dashboard_template",
       .title = "Start a dashboard",
       .toolset = "dashboards",
       .role = Role::kViewer,
       .risk = mcp::Risk::kReadOnly,
       .description = "Get a working dashboard page to adapt, and the "
                      "rules that a published page must follow.",
       .example = R"({})"},
      {}, page_template));
  registry.add(mcp::make_tool<TemplateArguments>(
      {.name = "live_app_template",
       .title = "Start a live app",
       .toolset = "dashboards",
       .role = Role::kViewer,
       .risk = mcp::Risk::kReadOnly,
       .description = "Get the template and the manifest for an HTML live app.",
       .example = R"({})"},
      {TemplateArgument("runtime_kind", &TemplateArguments::runtime_kind, "Only html."),
       TemplateArgument("app_kind", &TemplateArguments::app_kind, "A label.")},
      page_template));
}

}  // namespace assay::dashboards
