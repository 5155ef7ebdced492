#include "features/dashboards/module.h"

#include "base/web/assets.h"

namespace assay::dashboards {

config::Settings Module::settings() {
  return {
      {.name = "chromium",
       .type = config::path(chromium_),
       .help = "The browser for captures and PDFs. Unset, it is looked for on PATH."},
  };
}

void Module::open() {
  const toolkit::Services& all = services();
  // NOLINTNEXTLINE(modernize-make-unique): its members cannot be moved.
  context_ = &all.owner.keep(std::unique_ptr<DashboardContext>(
      new DashboardContext{all.warehouse,
                           all.exports,
                           Uploads(all.store),
                           Dashboards(all.store),
                           {chromium_, all.settings.home / "captures"},
                           assay_frame_js}));
}

void Module::add_tools(mcp::Registry& registry) {
  add_template_tools(registry);
  add_publishing_tools(registry, *context_);
  add_reading_tools(registry, *context_);
  add_capture_tools(registry, *context_);
}

}  // namespace assay::dashboards
