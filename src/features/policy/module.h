#pragma once

#include "features/policy/policy_in_force.h"
#include "toolkit/module.h"

namespace assay::policy {

// Holds every source to the operator's policy. It is the first module, and so the last to wrap the
// sources: nothing gets round it.
class Module final : public toolkit::Module {
 public:
  config::Settings settings() override;
  config::Sections sections() override;
  void check_settings(const toolkit::Resolved& resolved) override;
  void wrap_sources(std::vector<warehouse::Source>& sources,
                    const toolkit::Storage& storage) override;
  void open() override;
  void start() override;
  void add_status(toolkit::Status& status, const CallContext& context) override;
  void diagnose(toolkit::Findings& findings) override;

  // Adds another feature's rules. Call it from wrap_sources().
  void add_rules(RulesNow rules) { further_rules_ = std::move(rules); }
  PolicyInForce& in_force() const { return *in_force_; }

 private:
  PolicyFile::Options file_;
  std::shared_ptr<const config::Node> section_;  // Null unless the settings' file has the policy.
  PolicyInForce::Options options_;
  RulesNow further_rules_;
  PolicyInForce* in_force_ = nullptr;
};

}  // namespace assay::policy
