#include "features/dashboards/module.h"

#include "base/web/assets.h"
#include "query/warehouse/model_rules.h"

namespace assay::dashboards {
namespace {

mcp::App dashboard_app() {
  return {
      .id = "dashboard",
      .title = "Dashboard",
      .position = 60,
      .tools = {"get_dashboard_frame", "dashboard_query"},
      .openers = {{.name = "open_dashboard",
                   .description = "Show the user a published dashboard, with live data.",
                   .example = R"({"slug": "flight-count"})",
                   .parameters = {{"slug", mcp::ValueType::kString, "As it was published.", true},
                                  {"version", mcp::ValueType::kInteger, "By default the latest.",
                                   false, nullptr, 1},
                                  mcp::text_parameter(
                                      "as_of", "Read its cubes as they stood at this instant.")},
                   .preview = mcp::preview_with("get_dashboard_frame", "slug", "slug")}},
      .runs_published_code = true};
}

}  // namespace

config::Settings Module::settings() {
  return {
      {.name = "chromium",
       .type = config::path(chromium_),
       .help = "The browser for captures and PDFs. Unset, it is looked for on PATH."},
  };
}

void Module::open() {
  const toolkit::Services& all = services();
  const auto view_of = [&all](const Caller& caller) {
    return warehouse::view_key_with_models(all.warehouse, CallContext().on_behalf_of(caller));
  };
  // NOLINTNEXTLINE(modernize-make-unique): its members cannot be moved.
  context_ = &all.owner.keep(std::unique_ptr<DashboardContext>(
      new DashboardContext{all.warehouse,
                           all.exports,
                           Uploads(all.store),
                           Dashboards(all.store, view_of),
                           {chromium_, all.settings.home / "captures"},
                           assay_frame_js}));
}

void Module::add_tools(mcp::Registry& registry) {
  add_template_tools(registry);
  add_publishing_tools(registry, *context_);
  add_reading_tools(registry, *context_);
  add_capture_tools(registry, *context_);
  registry.add(dashboard_app());
}

}  // namespace assay::dashboards
