#pragma once

#include "features/dashboards/tools/context.h"
#include "toolkit/module.h"

namespace assay::dashboards {

// Dashboards: pages that an assistant writes and publishes, which query live data.
class Module final : public toolkit::Module {
 public:
  config::Settings settings() override;
  void open() override;
  void add_tools(mcp::Registry& registry) override;

  DashboardContext& context() const { return *context_; }

 private:
  fs::path chromium_;
  DashboardContext* context_ = nullptr;
};

}  // namespace assay::dashboards
