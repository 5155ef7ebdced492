#pragma once

#include "toolkit/module.h"

namespace assay::table_options {

// Lets an admin say how a file's table is read, where the file itself does not tell.
class Module final : public toolkit::Module {
 public:
  std::string off_reason() const override;
  void add_tools(mcp::Registry& registry) override;
  void add_status(toolkit::Status& status, const CallContext& context) override;
  void diagnose(toolkit::Findings& findings) override;
};

}  // namespace assay::table_options
