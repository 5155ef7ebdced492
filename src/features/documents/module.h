#pragma once

#include "features/catalog/module.h"
#include "features/documents/tools/tools.h"
#include "toolkit/module.h"

namespace assay::documents {

// A team's documents: keeping them, searching them, and who may read each.
class Module final : public toolkit::Module {
 public:
  explicit Module(catalog::Module& catalog) : catalog_(catalog) {}

  config::Settings settings() override;
  void open() override;
  void add_tools(mcp::Registry& registry) override;

  DocumentsContext& context() const { return *context_; }

 private:
  catalog::Module& catalog_;
  std::vector<fs::path> roots_;
  DocumentsContext* context_ = nullptr;
};

}  // namespace assay::documents
