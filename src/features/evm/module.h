#pragma once

#include "features/evm/options.h"
#include "toolkit/module.h"

namespace assay::evm {

struct ChainContext;

// EVM chains: reading contracts through a node, and scanning logs, state and traces into tables.
class Module final : public toolkit::Module {
 public:
  config::Settings settings() override;
  config::Settings named_settings(std::span<const config::Layer> layers) override;
  void check_settings(const toolkit::Resolved& resolved) override;
  std::string off_reason() const override;
  void add_tools(mcp::Registry& registry) override;
  void finish() override;

  // The four settings of one chain: its node, its archive node, its table of ABIs and Blockscout.
  config::Settings chain_settings(const std::string& key);
  // Makes that chain, if it has a node, the one for calls that name none. ASSAY_CHAIN comes first.
  void prefer_chain(std::string key) { options_.preferred_chain = std::move(key); }

 private:
  Options options_;
  ChainContext* context_ = nullptr;
};

}  // namespace assay::evm
