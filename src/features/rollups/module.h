#pragma once

#include "features/rollups/rollups.h"
#include "features/semantic/module.h"
#include "features/snapshots/module.h"
#include "toolkit/module.h"

namespace assay::rollups {

// Rollups: the totals that models declare as pre_aggregations, kept as snapshots.
class Module final : public toolkit::Module {
 public:
  Module(semantic::Module& semantic, snapshots::Module& snapshots)
      : semantic_(semantic), snapshots_(snapshots) {}

  config::Settings settings() override;
  void check_settings(const toolkit::Resolved& resolved) override;
  void open() override;
  std::string off_reason() const override;
  void add_tools(mcp::Registry& registry) override;
  std::vector<toolkit::ScheduledJob> scheduled_jobs() override;
  void diagnose(toolkit::Findings& findings) override;

 private:
  void refresh_due(const CallContext& context);

  semantic::Module& semantic_;
  snapshots::Module& snapshots_;
  bool is_enabled_ = true;
  std::vector<std::string> zone_names_;
  Rollups* rollups_ = nullptr;
  std::optional<Stopwatch> since_tidying_;  // Only the scheduler's thread uses it.
};

}  // namespace assay::rollups
