#include "base/text.h"
#include "features/report_sharing/reruns/relative_dates.h"
#include "features/report_sharing/reruns/rerun.h"
#include "features/report_sharing/tools/tools.h"
#include "toolkit/paging.h"

namespace assay::report_sharing {
namespace {

struct RerunArguments {
  std::string report_ref;
  std::string report_id;
  json::Object params;
  std::string title;
  std::string timezone = "UTC";
};

json::Object rerun_report(reports::ReportContext& feature, const mcp::Registry& registry,
                          const RerunArguments& given, mcp::Call& call) {
  const json::Object params = with_dates(given.params, Clock::now_in(zone_named(given.timezone)));
  reports::SavedReport report = named_report(feature, given, call);
  json::Object further = {{"previous_report_id", report.id}, {"results", json::Array()}};
  call.trail["previous_report_id"] = report.id;
  const Rerun::Made made =
      Rerun(feature, std::move(report), params, call, std::string(trim(given.title))).run(registry);
  toolkit::ReplyBudget budget(feature.warehouse.limits().reply_bytes / 4, further);
  const bool fits = std::ranges::all_of(made.results, [&](const json::Value& result) {
    return budget.add(further["results"], result);
  });
  further["truncated"] = !fits;
  return reports::report_reply(feature, made.report, call, further);
}

}  // namespace

void add_rerun_tool(mcp::Registry& registry, reports::ReportContext& feature) {
  using Argument = mcp::Argument<RerunArguments>;
  registry.add(mcp::make_tool<RerunArguments>(
      {.name = "rerun_report",
       .title = "Run a report again",
       .toolset = "reports",
       .role = Role::kViewer,
       .risk = mcp::Risk::kServerStateWrite,
       .description = "Make a new version of a report from fresh data, or for another period. Its "
                      "cited figures, tables and charts update, and its typed claims are checked "
                      "again: see unverified. Earlier versions stay.",
       .example = R"({"report_ref": "rep_3f6a1c9e0b7d4825"})",
       .app_uri = reports::kAppUri},
      {reports::report_argument<RerunArguments>(), reports::report_id_argument<RerunArguments>(),
       Argument("params", &RerunArguments::params, kParamsHelp),
       Argument("title", &RerunArguments::title, "A new title, as for another period."),
       Argument("timezone", &RerunArguments::timezone, "In which such dates are counted.")},
      std::bind_front(rerun_report, std::ref(feature), std::cref(registry))));
}

}  // namespace assay::report_sharing
