#pragma once

#include "toolkit/profile.h"

namespace assay::compat::rvbbit {

// assay as RVBBIT Warehouse MCP: its tools for discovery and SQL, and the features that came from
// it.
class Profile final : public toolkit::Profile {
 public:
  // It takes the features that it offers from `modules`.
  explicit Profile(const toolkit::Modules& modules) : modules_(modules) {}

  std::string_view name() const override { return "rvbbit"; }
  void translate(config::Layer& layer) const override;
  std::vector<config::Layer> defaults(const config::Resolution& resolution) override;
  void check_settings(const toolkit::Resolved& resolved) override;
  void adjust(const toolkit::Resolved& resolved) override;
  bool offers(const Module& module) const override;
  void add_tools(mcp::Registry& registry) override;
  mcp::Identity identity(mcp::Identity own) const override;
  http::Reply health(int status, const std::string& cause) const override;

 private:
  const toolkit::Modules& modules_;
};

}  // namespace assay::compat::rvbbit
