#pragma once

#include "features/hook/hook.h"
#include "toolkit/module.h"

namespace assay::hook {

// Asks the service at ASSAY_HOOK_URL before each call, under every profile.
class Module final : public toolkit::Module {
 public:
  config::Settings settings() override;
  void check_settings(const toolkit::Resolved& resolved) override;
  void wrap_sources(std::vector<warehouse::Source>& sources,
                    const toolkit::Storage& storage) override;
  void open() override;
  void add_routes(const toolkit::Routes& routes) override;
  void add_status(toolkit::Status& status, const CallContext& context) override;
  void diagnose(toolkit::Findings& findings) override;

 private:
  Options options_;
  Hook* hook_ = nullptr;  // Null without a URL.
};

}  // namespace assay::hook
