#include "features/sql_metrics/module.h"

#include "features/sql_metrics/declared/sections.h"
#include "features/sql_metrics/tools/schedule_runner.h"

namespace assay::sql_metrics {

config::Sections Module::sections() {
  return declare_sections(declarations_);
}

void Module::open() {
  context_ = &services().owner.make<MetricsContext>(services().store, services().warehouse,
                                                    snapshots_.definitions(), snapshots_.cubes(),
                                                    semantic_.runner());
  declared_ = &services().owner.make<Declared>(*context_, std::move(declarations_));
  catalog_.add_metric_source([this](catalog::Finder::Metrics& all, const CallContext& /*context*/) {
    if (auto own = context_->metrics.catalog())
      all.catalogs.insert(all.catalogs.begin(), std::move(own));
  });
}

void Module::add_tools(mcp::Registry& registry) {
  catalog::Finder& finder = catalog_.finder();
  add_metric_tools(registry, *context_, finder);
  add_history_tools(registry, *context_);
  add_shaping_tools(registry, *context_, snapshots_.max_pivot_cells());
  add_editing_tools(registry, *context_);
  add_proposal_tools(registry, *context_, finder);
}

std::vector<toolkit::ScheduledJob> Module::scheduled_jobs() {
  return {std::bind_front(&ScheduleRunner::start_ready_jobs,
                          std::make_shared<ScheduleRunner>(services(), *context_))};
}

void Module::add_status(toolkit::Status& status, const CallContext& context) {
  // An engine's error may hold names and values that others may not see.
  if (context.caller() == nullptr || context.caller()->role < Role::kAdmin) return;
  for (const snapshots::Declaration& declaration : context_->definitions.declarations()) {
    try {
      declared_->check(declaration, context);
    } catch (const Error& error) {
      // A status has little time, so running out of it tells nothing of the definition.
      if (error.code() == ErrorCode::kTimeout) return;
      status.problems.push_back(Declared::describe(declaration) + ": " + error.with_hint());
    }
  }
}

void Module::diagnose(toolkit::Findings& findings) {
  for (const snapshots::Declaration& declaration : context_->definitions.declarations()) {
    findings.section("Metrics and cubes of the configuration file");
    findings.check(Declared::describe(declaration), [&] {
      declared_->check(declaration, CallContext().on_behalf_of(Caller::local()));
    });
  }
  for (const snapshots::Version& metric : context_->definitions.all(snapshots::Kind::kMetric)) {
    if (context_->definitions.declared(snapshots::Kind::kMetric, metric.name) != nullptr) continue;
    findings.section("Metrics in SQL");
    json::Object trail;
    warehouse::QuerySession session(services().warehouse,
                                    CallContext().on_behalf_of(Caller::local()), trail);
    findings.check("The metric " + metric.name,
                   [&] { context_->metrics.open_draft(metric, session)->dry_run(); });
  }
}

}  // namespace assay::sql_metrics
