#pragma once

#include "toolkit/module.h"

namespace assay::operations {

// Tools about the server itself: its health, its audit log, and the search of its other tools.
class Module final : public toolkit::Module {
 public:
  // system_status asks each of `modules`.
  explicit Module(const toolkit::Modules& modules) : modules_(modules) {}

  void add_tools(mcp::Registry& registry) override;

 private:
  const toolkit::Modules& modules_;
};

}  // namespace assay::operations
