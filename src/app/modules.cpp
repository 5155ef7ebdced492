#include "app/modules.h"

// The build writes this. It includes each module.h of features/ and compat/.
#include "modules.inc"

namespace assay::app {

// A module stands after those that it uses. tools/list shows the tools in this order.
void add_modules(toolkit::Modules& modules) {
  auto& policy = modules.add<policy::Module>();
  auto& catalog = modules.add<catalog::Module>(policy);
  modules.add<sql_tools::Module>();
  modules.add<table_options::Module>();
  auto& semantic = modules.add<semantic::Module>(policy, catalog);
  auto& snapshots = modules.add<snapshots::Module>(catalog);
  modules.add<rollups::Module>(semantic, snapshots);
  auto& sql_metrics = modules.add<sql_metrics::Module>(catalog, semantic, snapshots);
  auto& alerts = modules.add<alerts::Module>(sql_metrics);
  modules.add<documents::Module>(catalog);
  auto& packs = modules.add<packs::Module>();
  auto& personas = modules.add<personas::Module>(packs);
  auto& reports = modules.add<reports::Module>(catalog, semantic);
  auto& research = modules.add<research::Module>(reports);
  auto& stories = modules.add<stories::Module>(reports);
  auto& marketing = modules.add<marketing::Module>(reports);
  modules.add<workflows::Module>(personas, research, stories, marketing);
  modules.add<operations::Module>(modules);
  auto& evm = modules.add<evm::Module>();
  auto& dashboards = modules.add<dashboards::Module>();
  modules.add<report_sharing::Module>(reports, alerts, dashboards);
  modules.add<metric_lab::Module>(catalog, semantic, reports);
  auto& grafana = modules.add<grafana::Module>();
  modules.add<scaffold::Module>(catalog);  // In compat/cerebro.

  // These two follow every other feature: apps serves the pages that they declare, and custom tools
  // give way to them.
  modules.add<apps::Module>(sql_metrics);
  modules.add<custom_tools::Module>(catalog, packs, personas);

  modules.add<hook::Module>();  // Its filter of the sources is the innermost.

  // The first profile is the default.
  modules.add<toolkit::Profile>();
  modules.add<compat::clickhouse::Profile>();
  modules.add<compat::praxis::Profile>(semantic);
  modules.add<compat::cerebro::Profile>(reports, evm, grafana);
  modules.add<compat::rvbbit::Profile>(modules);
}

}  // namespace assay::app
