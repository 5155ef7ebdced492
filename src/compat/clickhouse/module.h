#pragma once

#include "toolkit/profile.h"

namespace assay::compat::clickhouse {

// assay as mcp-clickhouse: its tools, and the server's own answers.
class Profile final : public toolkit::Profile {
 public:
  std::string_view name() const override { return "clickhouse"; }
  config::Settings settings() override;
  std::vector<config::Layer> defaults(const config::Resolution& resolution) override;
  void check_settings(const toolkit::Resolved& resolved) override;
  void adjust(const toolkit::Resolved& resolved) override;
  bool offers(const Module& /*module*/) const override { return false; }
  void add_tools(mcp::Registry& registry) override;
  mcp::Identity identity(mcp::Identity own) const override;
  std::optional<std::string> probed_source() const override;
  http::Reply health(int status, const std::string& cause) const override;

 private:
  void add_chdb(mcp::Registry& registry) const;

  bool has_server_ = true;
  bool allows_writes_ = false;
  bool allows_drops_ = false;
  bool has_chdb_ = false;
  std::string chdb_data_path_;
  std::vector<std::string> chdb_hosts_;
};

}  // namespace assay::compat::clickhouse
