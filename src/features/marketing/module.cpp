#include "features/marketing/module.h"

#include "features/marketing/tools/tools.h"

namespace assay::marketing {

void Module::open() {
  models_ = &services().owner.make<ModelStore>(services().store, reports_.context());
  reports_.context().reviewers.emplace_back([this](const reports::Submission& report) {
    return models_->admit_report(report.tables, report.caller);
  });
}

void Module::add_tools(mcp::Registry& registry) {
  add_fit_tool(registry, *models_);
  add_causal_tool(registry, *models_);
  add_budget_tool(registry, *models_);
  add_attribution_tool(registry, *models_);
  add_reconciling_tool(registry, *models_);
}

}  // namespace assay::marketing
