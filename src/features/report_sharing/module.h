#pragma once

#include "features/alerts/module.h"
#include "features/dashboards/module.h"
#include "features/reports/module.h"
#include "toolkit/module.h"

namespace assay::report_sharing {

class Schedules;

// What becomes of a report once it is written: new versions, schedules, posts and exported files.
class Module final : public toolkit::Module {
 public:
  Module(reports::Module& reports, alerts::Module& alerts, dashboards::Module& dashboards)
      : reports_(reports), alerts_(alerts), dashboards_(dashboards) {}

  void open() override;
  void extend_tool(mcp::Tool& tool) override;
  void add_tools(mcp::Registry& registry) override;
  void add_routes(const toolkit::Routes& routes) override;
  std::vector<toolkit::ScheduledJob> scheduled_jobs() override;

 private:
  reports::Module& reports_;
  alerts::Module& alerts_;
  dashboards::Module& dashboards_;
  Schedules* schedules_ = nullptr;
};

}  // namespace assay::report_sharing
