#pragma once

#include "features/evm/module.h"
#include "features/grafana/module.h"
#include "features/reports/module.h"
#include "toolkit/profile.h"

namespace assay::compat::cerebro {

// assay as Cerebro MCP: assay's own tools with Cerebro's fields, and gates that block.
class Profile final : public toolkit::Profile {
 public:
  Profile(reports::Module& reports, evm::Module& evm, grafana::Module& grafana)
      : reports_(reports), evm_(evm), grafana_(grafana) {}

  std::string_view name() const override { return "cerebro"; }
  config::Settings settings() override;
  std::vector<config::Layer> defaults(const config::Resolution& resolution) override;
  void check_settings(const toolkit::Resolved& resolved) override;
  void adjust(const toolkit::Resolved& resolved) override;
  void add_tools(mcp::Registry& registry) override;
  mcp::Identity identity(mcp::Identity own) const override;
  http::Reply health(int status, const std::string& cause) const override;
  std::unique_ptr<telemetry::Metrics> make_metrics(
      std::span<const std::string> sources) const override;
  void add_routes(const toolkit::Routes& routes) override;

 private:
  reports::Module& reports_;
  evm::Module& evm_;
  grafana::Module& grafana_;
  bool lists_lean_core_ = false;
  std::int64_t shown_rows_ = 0;
};

}  // namespace assay::compat::cerebro
