#pragma once

#include "features/grafana/options.h"
#include "toolkit/module.h"

namespace assay::grafana {

// Checking a dashboard's design, and publishing it to Grafana.
class Module final : public toolkit::Module {
 public:
  config::Settings settings() override;
  std::string off_reason() const override;
  void add_tools(mcp::Registry& registry) override;

  // Each published dashboard gets this tag too.
  void add_tag(std::string tag) { tags_.push_back(std::move(tag)); }

 private:
  Options options_;
  std::vector<std::string> tags_ = {"assay", "ai-generated"};
};

}  // namespace assay::grafana
