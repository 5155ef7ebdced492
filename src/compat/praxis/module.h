#pragma once

#include "features/semantic/module.h"
#include "toolkit/profile.h"

namespace assay::compat::praxis {

// assay as Praxis: three tools over Cube models, and no SQL.
class Profile final : public toolkit::Profile {
 public:
  explicit Profile(semantic::Module& semantic) : semantic_(semantic) {}

  std::string_view name() const override { return "praxis"; }
  void adjust(const toolkit::Resolved& resolved) override;
  bool offers(const Module& /*module*/) const override { return false; }
  void add_tools(mcp::Registry& registry) override;
  mcp::Identity identity(mcp::Identity own) const override;

 private:
  semantic::Module& semantic_;
};

}  // namespace assay::compat::praxis
