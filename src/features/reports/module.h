#pragma once

#include "features/catalog/module.h"
#include "features/reports/studio/archive_tools.h"
#include "features/reports/tools/context.h"
#include "features/semantic/module.h"
#include "toolkit/module.h"

namespace assay::reports {

// Charts and reports, the checks of their figures, and the trace of calls that their gates read.
class Module final : public toolkit::Module {
 public:
  Module(catalog::Module& catalog, semantic::Module& semantic)
      : catalog_(catalog), semantic_(semantic) {}

  config::Settings settings() override;
  void open() override;
  void add_tools(mcp::Registry& registry) override;
  void add_routes(const toolkit::Routes& routes) override;

  ReportContext& context() const { return *context_; }
  // Lets another feature refuse the deletion of a report. Call it from open().
  void add_deletion_check(DeletionCheck check) { deletion_checks_.push_back(std::move(check)); }

 private:
  catalog::Module& catalog_;
  semantic::Module& semantic_;
  Rules rules_;
  bool strict_figures_ = false;
  bool thinking_always_on_ = true;
  double trace_days_ = 0;
  std::int64_t whole_files_ = 0;
  ReportContext* context_ = nullptr;
  std::vector<DeletionCheck> deletion_checks_;
};

}  // namespace assay::reports
