#pragma once

#include "features/catalog/module.h"
#include "features/reports/module.h"
#include "features/semantic/module.h"
#include "toolkit/module.h"

namespace assay::metric_lab {

// The Metric Lab: an app in which people slice a metric or a table, and save the view as a report.
class Module final : public toolkit::Module {
 public:
  Module(catalog::Module& catalog, semantic::Module& semantic, reports::Module& reports)
      : catalog_(catalog), semantic_(semantic), reports_(reports) {}

  void add_tools(mcp::Registry& registry) override;

 private:
  catalog::Module& catalog_;
  semantic::Module& semantic_;
  reports::Module& reports_;
};

}  // namespace assay::metric_lab
