#include "app/report_parts.h"

// NOLINTBEGIN(*-avoid-c-arrays,readability-identifier-naming): cmake/Pages.cmake defines them.
extern "C" const char assay_page_js[];
extern "C" const char assay_app_js[];
extern "C" const char assay_page_css[];
// NOLINTEND(*-avoid-c-arrays,readability-identifier-naming)

namespace assay::app {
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

}  // namespace

reports::ReportContext make_studio(const ReportSettings& settings, store::Store& store,
                                   catalog::Finder& finder, bool has_metrics) {
  return {.warehouse = finder.warehouse(),
          .charts = reports::ChartStore(store),
          .reports = reports::ReportStore(store, {assay_page_js, assay_app_js, assay_page_css}),
          .trace = reports::Trace(store, settings.trace_days),
          .rules = settings.rules,
          .refuses_unverified = settings.strict_figures,
          .always_keeps_notes = settings.thinking_always_on,
          .catalog_counts = [&finder, has_metrics](const CallContext& context) {
            return reports::CatalogCounts{count_models(finder, context), has_metrics};
          }};
}

void offer_report_tools(mcp::Registry& registry, reports::ReportContext& reports) {
  add_chart_tools(registry, reports);
  add_writing_tools(registry, reports);
  add_reading_tools(registry, reports);
  reports::add_verify_tool(registry, reports.warehouse);
  add_exclusion_tools(registry, reports);
  add_trace_tools(registry, reports);
}

}  // namespace assay::app
