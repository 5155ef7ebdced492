#pragma once

#include "features/reports/module.h"
#include "features/stories/tools/tools.h"
#include "toolkit/module.h"

namespace assay::stories {

// The storyteller: a guided way from findings to a report that is told as a story.
class Module final : public toolkit::Module {
 public:
  explicit Module(reports::Module& reports) : reports_(reports) {}

  void open() override;
  void add_tools(mcp::Registry& registry) override;

  Sessions& sessions() const { return *sessions_; }

 private:
  reports::Module& reports_;
  Sessions* sessions_ = nullptr;
};

}  // namespace assay::stories
