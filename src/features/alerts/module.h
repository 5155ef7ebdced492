#pragma once

#include "features/alerts/alerts.h"
#include "features/sql_metrics/module.h"
#include "toolkit/module.h"

namespace assay::alerts {

// Alerts: rules in YAML that are checked on a schedule, and the notices that they send.
class Module final : public toolkit::Module {
 public:
  explicit Module(sql_metrics::Module& metrics) : metrics_(metrics) {}

  config::Settings settings() override;
  void open() override;
  void add_tools(mcp::Registry& registry) override;
  std::vector<toolkit::ScheduledJob> scheduled_jobs() override;
  void diagnose(toolkit::Findings& findings) override;

  Alerts& alerts() const { return *alerts_; }

 private:
  sql_metrics::Module& metrics_;
  std::vector<fs::path> paths_;
  std::string webhook_url_;
  Alerts* alerts_ = nullptr;
};

}  // namespace assay::alerts
