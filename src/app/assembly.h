#pragma once

#include <memory>

#include "app/catalog_inputs.h"
#include "app/settings.h"
#include "features/alerts/tools/tools.h"
#include "features/dashboards/tools/context.h"
#include "features/documents/tools/tools.h"
#include "features/marketing/tools/tools.h"
#include "features/personas/library.h"
#include "features/reports/tools/context.h"
#include "features/reports/tools/recorder.h"
#include "features/research/tools/tools.h"
#include "features/semantic/layer/runner.h"
#include "features/sql_metrics/tools/tools.h"
#include "features/sql_tools/custom_tool_file.h"
#include "features/stories/tools/tools.h"
#include "query/warehouse/copies/exports.h"
#include "query/warehouse/copies/scratch.h"
#include "query/warehouse/jobs.h"
#include "query/warehouse/sandbox/sandboxes.h"
#include "query/warehouse/saved_queries.h"
#include "query/warehouse/warehouse.h"
#include "server/audit/audit_log.h"
#include "server/mcp/server.h"

namespace assay::evm {
struct ChainContext;
}

namespace assay::app {

// It touches nothing until it is first used.
std::unique_ptr<store::Store> open_store(const Settings& settings);

// The parts of a running assay, wired together. Making one reads only the custom tools, the
// query rules and the alert rules, and starts nothing. Only commands hold it: each part is handed
// just the others that it needs.
struct Assembly {
  explicit Assembly(const Settings& settings);

  std::unique_ptr<store::Store> store;
  store::SourceIds source_ids;
  warehouse::Receipts receipts;
  CatalogInputs catalog_inputs;
  snapshots::Definitions definitions;
  snapshots::Snapshots snapshots;
  warehouse::Warehouse warehouse;
  semantic::Layer layer;
  semantic::Runner runner;
  warehouse::SavedQueries saved_queries;
  warehouse::Exports exports;
  warehouse::Scratch scratch;
  sql_metrics::MetricsContext metrics;
  alerts::Alerts alerts;
  catalog::Finder finder;
  documents::DocumentsContext documents;
  warehouse::Sandboxes sandboxes;
  warehouse::Jobs jobs;                       // After all that a job uses, so that it ends first.
  std::shared_ptr<evm::ChainContext> chains;  // Null without a chain.
  std::vector<sql_tools::CustomTool> custom_tools;
  reports::ReportContext reports;
  research::ResearchProjects projects;
  stories::Sessions stories;
  marketing::ModelStore models;
  personas::Library library;
  dashboards::DashboardContext dashboards;
  std::unique_ptr<journal::Journal> journal;
  audit::AuditLog audit_log;
  reports::Recorder recorder;
  mcp::Registry registry;
  mcp::Dispatcher dispatcher;
  mcp::Server server;
};

}  // namespace assay::app
