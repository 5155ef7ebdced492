#pragma once

#include "features/dashboards/capture/screenshotter.h"
#include "features/report_sharing/schedules/schedules.h"
#include "features/reports/tools/context.h"
#include "toolkit/services.h"

// The arguments of each add_ function must outlive the registry.
namespace assay::report_sharing {

// Adds export_report.
void add_export_tool(mcp::Registry& registry, const toolkit::Services& services,
                     reports::ReportContext& feature, dashboards::Screenshotter& browser);
// Deletes the files that export_report has made of a report.
void remove_exports(warehouse::Exports& exports, const std::string& report_id, const Caller& owner);

// Adds rerun_report.
void add_rerun_tool(mcp::Registry& registry, reports::ReportContext& feature);

// Adds post_report, and the tools that start, list and stop schedules.
void add_schedule_tools(mcp::Registry& registry, reports::ReportContext& feature,
                        Schedules& schedules, alerts::Alerts& alerts);

// The report that a call names by report_ref or report_id. The audit line gets its id.
template <class Arguments>
reports::SavedReport named_report(reports::ReportContext& feature, const Arguments& given,
                                  mcp::Call& call) {
  reports::SavedReport report = reports::load_report(
      feature, given.report_ref.empty() ? given.report_id : given.report_ref, call);
  call.trail["report_id"] = report.id;
  return report;
}

inline constexpr const char* kParamsHelp =
    R"(New values for its queries' params, or start_time and end_time for metrics. A date may be )"
    R"({"start_of": "last month"}, or end_of or day_after. Under a result's id: values for it alone.)";

}  // namespace assay::report_sharing
