#pragma once

#include "features/catalog/module.h"
#include "features/semantic/module.h"
#include "features/snapshots/module.h"
#include "features/sql_metrics/declared/declared.h"
#include "features/sql_metrics/tools/tools.h"
#include "toolkit/module.h"

namespace assay::sql_metrics {

// Metrics that are defined in SQL: their values, history, pivots, editing and proposals.
class Module final : public toolkit::Module {
 public:
  Module(catalog::Module& catalog, semantic::Module& semantic, snapshots::Module& snapshots)
      : catalog_(catalog), semantic_(semantic), snapshots_(snapshots) {}

  config::Sections sections() override;
  void open() override;
  void add_tools(mcp::Registry& registry) override;
  std::vector<toolkit::ScheduledJob> scheduled_jobs() override;
  void add_status(toolkit::Status& status, const CallContext& context) override;
  void diagnose(toolkit::Findings& findings) override;

  MetricsContext& context() const { return *context_; }

 private:
  catalog::Module& catalog_;
  semantic::Module& semantic_;
  snapshots::Module& snapshots_;
  std::vector<snapshots::Declaration> declarations_;  // Until open().
  MetricsContext* context_ = nullptr;
  Declared* declared_ = nullptr;
};

}  // namespace assay::sql_metrics
