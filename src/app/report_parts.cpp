#include "app/report_parts.h"

// NOLINTBEGIN(*-avoid-c-arrays,readability-identifier-naming): cmake/Pages.cmake defines them.
extern "C" const char assay_page_js[];
extern "C" const char assay_app_js[];
extern "C" const char assay_page_css[];
// NOLINTEND(*-avoid-c-arrays,readability-identifier-naming)

namespace assay::app {
namespace {

std::int64_t count_models(catalog::Finder& finder, const Control& control) {
  try {
    return std::ssize(
        finder.search({.accepts = &catalog::Entry::has_rows}, finder.warehouse().timed(control))
            .hits);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kCancelled) throw;
    // What cannot be listed cannot be asked for.
    return 0;
  }
}

}  // namespace

report::Studio make_studio(const ReportSettings& settings, store::Store& store,
                           catalog::Finder& finder, bool has_metrics) {
  return {.warehouse = finder.warehouse(),
          .charts = report::ChartStore(store),
          .reports = report::ReportStore(store, {assay_page_js, assay_app_js, assay_page_css}),
          .trace = report::Trace(store, settings.trace_days),
          .rules = settings.rules,
          .refuses_unverified = settings.strict_figures,
          .always_keeps_notes = settings.thinking_always_on,
          .holdings = [&finder, has_metrics](const Control& control) {
            return report::Holdings{count_models(finder, control), has_metrics};
          }};
}

void offer_report_tools(mcp::Registry& registry, report::Studio& studio) {
  add_chart_tools(registry, studio);
  add_writing_tools(registry, studio);
  add_reading_tools(registry, studio);
  report::add_verify_tool(registry, studio.warehouse);
  add_exclusion_tools(registry, studio);
  add_trace_tools(registry, studio);
}

}  // namespace assay::app
