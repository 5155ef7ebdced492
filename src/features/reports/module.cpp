#include "features/reports/module.h"

#include "base/web/assets.h"
#include "features/reports/tools/recorder.h"
#include "toolkit/downloads.h"

namespace assay::reports {
namespace {

std::int64_t count_models(catalog::Finder& finder, const CallContext& context) {
  try {
    return std::ssize(
        finder.search({.accepts = &catalog::Entry::has_rows}, finder.warehouse().timed(context))
            .hits);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kCancelled) throw;
    // What cannot be listed cannot be asked for.
    return 0;
  }
}

Error no_report() {
  return {ErrorCode::kNotFound, "There is no such report."};
}

}  // namespace

void Module::open() {
  store::Store& store = services().store;
  // NOLINTNEXTLINE(modernize-make-unique): its members cannot be moved.
  context_ = &services().owner.keep(std::unique_ptr<ReportContext>(new ReportContext{
      .warehouse = services().warehouse,
      .charts = ChartStore(store),
      .reports = ReportStore(store, {.assets = {assay_page_js, assay_app_js, assay_page_css},
                                     .marks = services().settings.home / "whole-reports",
                                     .whole_files = static_cast<std::size_t>(whole_files_)}),
      .trace = Trace(store, trace_days_),
      .rules = rules_,
      .refuses_unverified = strict_figures_,
      .always_keeps_notes = thinking_always_on_,
      .catalog_counts = [this](const CallContext& context) {
        return CatalogCounts{count_models(catalog_.finder(), context), semantic_.has_models()};
      }}));
}

void Module::add_tools(mcp::Registry& registry) {
  add_chart_tools(registry, *context_);
  add_writing_tools(registry, *context_);
  add_reading_tools(registry, *context_);
  add_archive_tools(registry, services().store, *context_, deletion_checks_);
  add_verify_tool(registry, services().warehouse);
  add_check_tool(registry, *context_);
  add_exclusion_tools(registry, *context_);
  add_trace_tools(registry, *context_);
  Recorder& recorder = services().owner.make<Recorder>(context_->trace, catalog_.dbt() != nullptr);
  services().dispatcher.watch(std::bind_front(&Recorder::record, &recorder));
}

void Module::add_routes(const toolkit::Routes& routes) {
  const auto find = [this](const std::string& reference, const Caller& caller) {
    ReportStore& reports = context_->reports;
    const std::optional<SavedReport> report =
        caller.has_link ? reports.find(reference) : reports.load(reference, caller);
    if (!report) throw no_report();
    check_download(services(), caller, reports.owner_of(report->id),
                   [&](const CallContext& each) { check_still_public(*context_, *report, each); });
    return page_file(report->data, reports.assets());
  };
  const auto owner = [this](const std::string& id) {
    const auto found = services().store.run("SELECT owner FROM reports WHERE id = $1", {id});
    return found.empty() ? throw no_report() : found.front().text(0);
  };
  add_report_route(routes.list, {find, owner}, routes.gate, routes.metrics);
}

}  // namespace assay::reports
