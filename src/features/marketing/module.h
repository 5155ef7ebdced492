#pragma once

#include "features/marketing/tools/model_store.h"
#include "features/reports/module.h"
#include "toolkit/module.h"

namespace assay::marketing {

// Marketing measurement: mix models, attribution and budgets, and the reviews that they must pass.
class Module final : public toolkit::Module {
 public:
  explicit Module(reports::Module& reports) : reports_(reports) {}

  void open() override;
  void add_tools(mcp::Registry& registry) override;

  ModelStore& models() const { return *models_; }

 private:
  reports::Module& reports_;
  ModelStore* models_ = nullptr;
};

}  // namespace assay::marketing
