#include "app/assembly.h"

#include <malloc.h>
#include <unistd.h>

#include <cmath>

#include "app/absent_tools.h"
#include "app/chain_parts.h"
#include "app/clickhouse_profile.h"
#include "app/commands.h"
#include "app/page_parts.h"
#include "app/report_parts.h"
#include "app/scheduler.h"
#include "app/semantic_parts.h"
#include "app/sources.h"
#include "app/status_tool.h"
#include "base/log.h"
#include "base/time.h"
#include "compat/cerebro/tools.h"
#include "compat/praxis/tools.h"
#include "compat/rvbbit/tools.h"
#include "features/operations/activity_tool.h"
#include "features/personas/tools/tools.h"
#include "features/semantic/tools/tools.h"
#include "features/snapshots/listing.h"
#include "features/sql_tools/custom_tools.h"
#include "features/sql_tools/tools.h"
#include "features/workflows/tools.h"
#include "platform/store/local_store.h"
#include "platform/store/postgres/shared_store.h"
#include "server/mcp/stdio.h"
#include "server/mcp/tool_tools.h"

namespace assay::app {
namespace {

constexpr double kMebibyte = 1 << 20;

warehouse::Copier copier_for(const Settings& settings, double gibibytes) {
  return {engine_launch(settings), static_cast<std::uint64_t>(gibibytes * kGibibyte)};
}

// Under those two profiles, a database's own listing is the contract.
std::vector<warehouse::Source> sources_for(const Settings& settings, const Assembly& assembly) {
  std::vector<warehouse::Source> sources = make_sources(settings, *assembly.store);
  if (is_one_of(settings.profile, {"clickhouse", "praxis"})) return sources;
  return with_cubes(std::move(sources), assembly.definitions, assembly.snapshots,
                    [&assembly](const snapshots::Snapshot& snapshot, const CallContext& context) {
                      return assembly.metrics.cubes.is_readable(snapshot, context);
                    });
}

std::string server_instructions(std::string_view dialect) {
  return replace_all(content("instructions.md"), "{{dialect}}",
                     dialect.empty() ? "list_sources gives each source's SQL dialect"
                                     : std::string(dialect) + " SQL");
}

mcp::Identity identity_for(const Settings& settings, const warehouse::Warehouse& warehouse,
                           bool has_models) {
  if (settings.profile == "clickhouse")
    return {"mcp-clickhouse", ASSAY_VERSION, std::string(content("clickhouse/instructions.md"))};
  if (settings.profile == "praxis")
    return {"praxis", ASSAY_VERSION, std::string(content("praxis/instructions.md"))};
  if (settings.profile == "rvbbit")
    return {"rvbbit-warehouse", ASSAY_VERSION, std::string(content("rvbbit/instructions.md"))};
  return {settings.profile == "cerebro" ? "cerebro-mcp" : "assay", ASSAY_VERSION,
          server_instructions(warehouse.common_dialect()) +
              std::string(has_models ? content("metrics_instructions.md") : "")};
}

void check_models_source(const std::string& name, const warehouse::Warehouse& warehouse) {
  try {
    warehouse.source(name);
  } catch (const Error& error) {
    throw Error(ErrorCode::kInvalidArgument, "ASSAY_MODELS_SOURCE names no source.", error.hint());
  }
}

// `core` holds 20 tools. These give their places to the ones that a configuration adds.
void make_room_in_core(const Settings& settings, Assembly& assembly) {
  const bool has_metrics = assembly.layer.is_configured();
  const bool has_custom_tools = !settings.custom_tools.empty();
  const auto leave_out = [&](std::initializer_list<const char*> names) {
    for (const char* name : names) assembly.registry.leave_out_of_core(name);
  };
  const bool has_chain = settings.chains.is_configured();
  if (has_metrics || has_custom_tools || has_chain || assembly.catalog_inputs.aids().dbt != nullptr)
    leave_out({"validate_sql", "explain_query"});
  if (has_metrics || has_custom_tools)
    leave_out({"list_databases", "get_sample_data", "search_models"});
  if (has_custom_tools) leave_out({"verify_numbers", "get_help"});
}

// Those that have RVBBIT's names and shapes under either profile.
void offer_governing_tools(const Settings& settings, Assembly& assembly, mcp::Registry& registry) {
  sql_metrics::MetricsContext& metrics = assembly.metrics;
  const auto max_cells = static_cast<std::size_t>(settings.monitor.pivot_cells);
  add_metric_tools(registry, metrics, assembly.finder);
  add_history_tools(registry, metrics);
  add_shaping_tools(registry, metrics, max_cells);
  add_cube_tools(registry, metrics, assembly.finder);
  add_cube_pivot_tool(registry, metrics, max_cells);
  add_editing_tools(registry, metrics);
  add_proposal_tools(registry, metrics, assembly.finder);
  add_alert_reading_tools(registry, metrics, assembly.alerts);
  add_alert_running_tools(registry, assembly.alerts, assembly.warehouse);
  add_reading_tools(registry, assembly.documents);
  add_relation_tools(registry, assembly.documents);
  add_keeping_tools(registry, assembly.documents);
  if (assembly.documents.crawler.is_configured() || settings.profile == "rvbbit")
    add_crawl_tool(registry, assembly.documents);
}

void offer_rvbbit_profile(const Settings& settings, Assembly& assembly) {
  mcp::Registry own;
  assembly.catalog_inputs.offer_tools(own, assembly.finder);
  sql_tools::add_query_tools(own, assembly.warehouse);
  sql_tools::add_batch_tool(own, assembly.warehouse);
  compat::rvbbit::add_tools(assembly.registry, own);
  offer_governing_tools(settings, assembly, assembly.registry);
  offer_pages(settings, assembly);
  assembly.registry.show_toolsets({"all"});
  assembly.dispatcher.name_codes(compat::rvbbit::code_for);
}

// Those of `made` that compute a result can keep it as a research project's evidence.
void offer_with_persistence(const mcp::Registry& made, Assembly& assembly) {
  for (const mcp::Tool* tool : made.tools_for(Caller::local())) {
    const bool computes = is_one_of(tool->info.name, {"execute_query", "query_metrics"});
    assembly.registry.add(computes ? with_persistence(*tool, assembly.projects) : *tool);
  }
}

void offer_long_work(Assembly& assembly) {
  mcp::Registry& registry = assembly.registry;
  add_project_tools(registry, assembly.projects);
  add_evidence_tools(registry, assembly.projects);
  add_review_tools(registry, assembly.projects);
  add_session_tools(registry, assembly.stories, assembly.warehouse.limits().reply_bytes);
  add_phase_tools(registry, assembly.stories, assembly.reports);
  using namespace marketing;
  for (const auto add :
       {add_fit_tool, add_causal_tool, add_budget_tool, add_attribution_tool, add_reconciling_tool})
    add(registry, assembly.models);
  assembly.reports.reviewers.emplace_back(
      [&models = assembly.models](const reports::Submission& report) {
        return models.admit_report(report.tables, report.caller);
      });
  workflows::add_workflow_tools(registry, assembly.projects, assembly.stories);
  workflows::add_dispatch_tools(registry, assembly.library, *assembly.store, assembly.models);
}

void offer_own_tools(const Settings& settings, Assembly& assembly) {
  mcp::Registry& registry = assembly.registry;
  const warehouse::Warehouse& warehouse = assembly.warehouse;
  assembly.catalog_inputs.offer_tools(registry, assembly.finder);
  sql_tools::add_schema_tools(registry, warehouse);
  mcp::Registry computing;
  sql_tools::add_query_tools(computing, warehouse);
  if (assembly.layer.is_configured()) add_query_tools(computing, assembly.runner);
  offer_with_persistence(computing, assembly);
  sql_tools::add_batch_tool(registry, warehouse);
  sql_tools::add_job_tools(registry, warehouse, assembly.jobs);
  sql_tools::add_export_tool(registry, warehouse, assembly.exports, assembly.jobs);
  sql_tools::add_saved_query_tools(registry, warehouse, assembly.saved_queries);
  sql_tools::add_scratch_tools(registry, warehouse, assembly.scratch);
  sql_tools::add_sandbox_tools(registry, warehouse, assembly.sandboxes);
  sql_tools::add_resources(registry, warehouse);
  offer_semantic_tools(registry, assembly.runner, assembly.finder);
  offer_governing_tools(settings, assembly, registry);
  registry.add(status_tool(warehouse, *assembly.store, assembly.catalog_inputs, assembly.layer));
  add_guidance(registry, assembly.library, sql_tools::database_argument_with_choices(warehouse));
  offer_report_tools(registry, assembly.reports);
  offer_long_work(assembly);
  registry.add(operations::activity_tool(*assembly.journal, warehouse.limits().reply_bytes,
                                         settings.query_timeout));
  mcp::add_tool_tools(registry);
  personas::add_loading_tool(registry,
                             settings.transport == "stdio" ? nullptr : assembly.store.get());
  make_room_in_core(settings, assembly);
  offer_chain_tools(settings, assembly);
  offer_pages(settings, assembly);
  explain_absent_tools(registry, settings);
  for (const fs::path& file : settings.custom_tools)
    std::ranges::move(sql_tools::read_custom_tools(file),
                      std::back_inserter(assembly.custom_tools));
  for (const personas::Pack& pack : settings.packs) {
    if (const auto text = pack.texts.find("tools.yaml"); text && settings.custom_tools_enabled)
      std::ranges::move(sql_tools::read_pack_tools(pack.texts.origin() + "/tools.yaml", *text),
                        std::back_inserter(assembly.custom_tools));
  }
  sql_tools::add_custom_tools(registry, warehouse, assembly.custom_tools);
  for (const personas::Pack& pack : settings.packs) {
    add_lookups(registry, pack, assembly.finder);
    add_pack(registry, assembly.library, pack);
  }
  if (settings.profile == "cerebro")
    compat::cerebro::adapt_tools(registry, assembly.reports,
                                 static_cast<std::size_t>(settings.tool_result_max_rows));
  try {
    registry.show_toolsets(settings.toolsets);
  } catch (const Error& error) {
    throw Error(error.code(), std::string("ASSAY_TOOLSETS: ") + error.what(), error.hint());
  }
}

}  // namespace

std::unique_ptr<store::Store> open_store(const Settings& settings) {
  if (settings.state_url.empty()) return store::make_local_store(settings.home);
  return store::postgres::make_shared_store(engine::postgres::Address(settings.state_url).text(),
                                            settings.home);
}

Assembly::Assembly(const Settings& settings)
    : store(open_store(settings)),
      source_ids(*store, locate_sources(settings)),
      receipts(*store, {.milliseconds = std::llround(settings.result_days * kSecondsPerDay * 1000),
                        .bytes = std::llround(settings.result_megabytes * kMebibyte)}),
      catalog_inputs(settings.catalog, *store),
      definitions(*store, source_ids),
      snapshots(*store, definitions),
      warehouse(catalog_inputs.govern(sources_for(settings, *this)), receipts,
                {.timeout_seconds = settings.query_timeout,
                 .max_rows = static_cast<std::size_t>(settings.max_rows),
                 .reply_bytes = static_cast<std::size_t>(settings.max_response_bytes),
                 .background_seconds = settings.background_timeout}),
      layer(layer_options(settings, catalog_inputs)),
      runner(layer, warehouse),
      saved_queries(*store),
      exports(*store, copier_for(settings, settings.max_export_gb),
              receipts.retention().milliseconds),
      scratch(*store,
              make_scratch_backend(settings, *store, copier_for(settings, settings.max_export_gb)),
              warehouse, settings.scratch_url.empty() ? "local" : "",
              std::llround(settings.max_export_gb * kGibibyte)),
      metrics(*store, definitions, snapshots, warehouse, scratch, runner,
              {std::llround(settings.monitor.cube_days * kSecondsPerDay * 1000),
               static_cast<std::size_t>(settings.monitor.cube_snapshots)}),
      alerts(*store, definitions, metrics.metrics, settings.monitor.alerts,
             settings.monitor.webhook_url),
      finder(warehouse, with_metrics(catalog_inputs.aids(), layer, metrics.metrics)),
      documents(*store, finder, settings.monitor.document_roots,
                {settings.home, settings.audit_dir}),
      sandboxes(*store, warehouse, copier_for(settings, settings.max_sandbox_gb)),
      jobs(*store, settings.background_queries, receipts.retention().milliseconds),
      reports(make_studio(settings.reports, *store, finder, layer.is_configured())),
      projects(*store, reports),
      stories(*store),
      models(*store, reports),
      library(settings.personas, settings.packs),
      dashboards{warehouse,
                 exports,
                 dashboards::Uploads(*store),
                 dashboards::Dashboards(*store),
                 {settings.pages.chromium, settings.home / "captures"},
                 frame_runtime()},
      journal(journal::open_journal(settings.audit_dir,
                                    settings.state_url.empty() ? nullptr : store.get())),
      audit_log(*journal),
      recorder(audit_log, reports.trace, catalog_inputs.aids().dbt != nullptr),
      // The profiles' tools keep their own text within the limit, and escaping it adds to its
      // size.
      dispatcher(registry,
                 settings.has_own_tools() ? static_cast<mcp::Auditor&>(recorder) : audit_log,
                 settings.profile == "assay" ? settings.max_response_bytes : SIZE_MAX),
      server(dispatcher, identity_for(settings, warehouse, layer.is_configured())) {
  warehouse.identify_with(source_ids);
  if (!settings.models_source.empty()) check_models_source(settings.models_source, warehouse);
  if (settings.profile == "clickhouse") {
    offer_clickhouse_profile(settings, warehouse, registry);
  } else if (settings.profile == "praxis") {
    compat::praxis::add_tools(registry, runner);
  } else if (settings.profile == "rvbbit") {
    offer_rvbbit_profile(settings, *this);
  } else {
    offer_own_tools(settings, *this);
  }
}

int serve(const Settings& settings) {
  // Otherwise each large reply's buffers go back to the kernel, and are faulted in again.
  constexpr int kKeptBytes = 4 << 20;
  mallopt(M_MMAP_THRESHOLD, kKeptBytes / 4);
  mallopt(M_TRIM_THRESHOLD, kKeptBytes);
  if (settings.transport != "stdio") return serve_http(settings);
  // One client's calls pass from thread to thread, and each arena would keep a call's worth.
  mallopt(M_ARENA_MAX, 1);
  Assembly assembly(settings);
  if (isatty(STDIN_FILENO) != 0) {
    log::info(
        "Waiting for an MCP client on standard input. `assay connect HOST` prints a host's set-up, "
        "and `assay --help` the other commands.");
  }
  assembly.catalog_inputs.start();
  assembly.layer.start();
  Scheduler scheduler(settings, assembly);
  mcp::serve_stdio(assembly.server, Caller::local(settings.serving.owner));
  return 0;
}

}  // namespace assay::app
