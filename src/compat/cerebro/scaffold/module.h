#pragma once

#include "features/catalog/module.h"
#include "toolkit/module.h"

namespace assay::scaffold {

// Writes tabs for a metrics dashboard whose project is laid out as Gnosis' is.
class Module final : public toolkit::Module {
 public:
  explicit Module(catalog::Module& catalog) : catalog_(catalog) {}

  config::Settings settings() override;
  std::string off_reason() const override;
  void add_tools(mcp::Registry& registry) override;

 private:
  catalog::Module& catalog_;
  fs::path project_;
  bool is_enabled_ = false;
};

}  // namespace assay::scaffold
