#include "compat/cerebro/scaffold/module.h"

#include "compat/cerebro/scaffold/tools.h"

namespace assay::scaffold {

config::Settings Module::settings() {
  return {
      {.name = "metrics_dashboard_path",
       .aliases = {"METRICS_DASHBOARD_PATH"},
       .type = config::path(project_),
       .help = "A metrics dashboard's project, which the scaffolder may write in."},
      {.name = "dashboard_builder_enabled",
       .aliases = {"DASHBOARD_BUILDER_ENABLED"},
       .type = config::truth(is_enabled_),
       .fallback = "false",
       .help = "With `ASSAY_METRICS_DASHBOARD_PATH`, offers the scaffolder's tools."},
  };
}

std::string Module::off_reason() const {
  return is_enabled_
             ? ""
             : "It needs a dashboard's project. The operator names one in "
               "ASSAY_METRICS_DASHBOARD_PATH, and sets ASSAY_DASHBOARD_BUILDER_ENABLED to true.";
}

void Module::add_tools(mcp::Registry& registry) {
  if (is_enabled_ && !fs::is_directory(project_))
    throw Error(
        ErrorCode::kInvalidArgument,
        "With DASHBOARD_BUILDER_ENABLED, METRICS_DASHBOARD_PATH must be a folder that exists.");
  scaffold::add_tools(registry, project_, catalog_.finder());
}

}  // namespace assay::scaffold
