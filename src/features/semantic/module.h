#pragma once

#include "features/catalog/module.h"
#include "features/semantic/layer/runner.h"
#include "toolkit/module.h"

namespace assay::policy {
class Module;
}  // namespace assay::policy

namespace assay::semantic {

// Governed metrics, from Cube models, dbt's semantic manifest or a semantic registry.
class Module final : public toolkit::Module {
 public:
  Module(policy::Module& policy, catalog::Module& catalog) : policy_(policy), catalog_(catalog) {}

  config::Settings settings() override;
  void open() override;
  void add_tools(mcp::Registry& registry) override;
  std::string_view instructions() const override;
  void start() override { layer_->start(); }
  void add_status(toolkit::Status& status, const CallContext& context) override;
  void diagnose(toolkit::Findings& findings) override;

  // Whether the settings name a model, and leave it enabled.
  bool has_models() const { return is_enabled_ && (!paths_.empty() || !registry_.empty()); }
  // What to set for that. Empty if they do.
  std::string missing_models() const;
  const Runner& runner() const { return *runner_; }
  void take_shortcut(Shortcut& shortcut) { runner_->take_shortcut(shortcut); }

 private:
  Layer::Options layer_options() const;
  void add_metrics(catalog::Finder::Metrics& metrics, const CallContext& context) const;

  policy::Module& policy_;
  catalog::Module& catalog_;
  std::vector<fs::path> paths_;
  std::string registry_;
  std::string source_;
  project::Settings cube_;
  bool is_enabled_ = true;
  Layer* layer_ = nullptr;
  Runner* runner_ = nullptr;
};

}  // namespace assay::semantic
