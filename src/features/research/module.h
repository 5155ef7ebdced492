#pragma once

#include "features/reports/module.h"
#include "features/research/tools/projects.h"
#include "toolkit/module.h"

namespace assay::research {

// Research projects: phases, evidence, findings and reviews that last beyond one chat.
class Module final : public toolkit::Module {
 public:
  explicit Module(reports::Module& reports) : reports_(reports) {}

  void open() override;
  void extend_tool(mcp::Tool& tool) override;
  void add_tools(mcp::Registry& registry) override;

  ResearchProjects& projects() const { return *projects_; }

 private:
  reports::Module& reports_;
  ResearchProjects* projects_ = nullptr;
};

}  // namespace assay::research
