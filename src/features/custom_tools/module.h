#pragma once

#include "features/catalog/module.h"
#include "features/custom_tools/custom_tool_file.h"
#include "features/packs/module.h"
#include "features/personas/module.h"
#include "toolkit/module.h"

namespace assay::custom_tools {

// The tools that an operator or a pack defines in YAML, and a pack's prompts and resources.
class Module final : public toolkit::Module {
 public:
  Module(catalog::Module& catalog, packs::Module& packs, personas::Module& personas)
      : catalog_(catalog), packs_(packs), personas_(personas) {}

  config::Settings settings() override;
  void add_tools(mcp::Registry& registry) override;
  void diagnose(toolkit::Findings& findings) override;

 private:
  void read_tools();

  catalog::Module& catalog_;
  packs::Module& packs_;
  personas::Module& personas_;
  std::vector<fs::path> files_;
  bool is_enabled_ = true;
  std::vector<CustomTool> tools_;
};

}  // namespace assay::custom_tools
