#pragma once

#include "features/catalog/module.h"
#include "features/reports/module.h"
#include "features/research/module.h"
#include "features/sql_metrics/module.h"
#include "toolkit/module.h"

namespace assay::apps {

// The tools behind Report Studio, the Data Catalog, Model Lineage and the Metric Lab.
class ExplorerModule final : public toolkit::Module {
 public:
  ExplorerModule(catalog::Module& catalog, reports::Module& reports, research::Module& research)
      : catalog_(catalog), reports_(reports), research_(research) {}

  void add_tools(mcp::Registry& registry) override;

 private:
  catalog::Module& catalog_;
  reports::Module& reports_;
  research::Module& research_;
};

// The browser apps' shell and the hub. It offers each page whose tools an earlier module has added.
class Module final : public toolkit::Module {
 public:
  explicit Module(sql_metrics::Module& metrics) : metrics_(metrics) {}

  void add_tools(mcp::Registry& registry) override;
  void add_routes(const toolkit::Routes& routes) override;

 private:
  sql_metrics::Module& metrics_;
};

}  // namespace assay::apps
