#pragma once

#include "features/sql_metrics/module.h"
#include "toolkit/module.h"

namespace assay::apps {

// Serves the apps that earlier modules have declared, and the hub, which is their front page.
class Module final : public toolkit::Module {
 public:
  explicit Module(sql_metrics::Module& metrics) : metrics_(metrics) {}

  void add_tools(mcp::Registry& registry) override;
  void add_routes(const toolkit::Routes& routes) override;

 private:
  sql_metrics::Module& metrics_;
};

}  // namespace assay::apps
