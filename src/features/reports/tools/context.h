#pragma once

#include "features/reports/charts/chart_store.h"
#include "features/reports/gates/gates.h"
#include "features/reports/page/report_store.h"
#include "features/reports/table.h"
#include "server/mcp/registry.h"

namespace assay::reports {

inline constexpr const char* kAppUri = "ui://assay/report";

// A report that is about to be kept.
struct Submission {
  const Tables& tables;  // The results that the report cites.
  const std::string& analysis_id;
  const Caller& caller;
  std::string_view passed_review;  // A reviewer whom the report's workflow has satisfied.
};

// What the chart, report and trace tools share.
struct ReportContext {
  Progress progress(const Caller& caller, const std::string& analysis_id) {
    return Progress(trace.steps(caller, analysis_id));
  }

  const warehouse::Warehouse& warehouse;
  ChartStore charts;
  ReportStore reports;
  Trace trace;
  Rules rules;
  bool refuses_unverified = false;
  bool always_keeps_notes = true;
  std::function<CatalogCounts(const CallContext&)> catalog_counts;
  // Reviews that no setting turns off. Each may throw GATE_UNMET, and returns limitations to show.
  using Reviewer = std::function<std::vector<std::string>(const Submission&)>;
  std::vector<Reviewer> reviewers;
};

template <class Arguments>
mcp::Argument<Arguments> analysis_argument() {
  return {"analysis_id", &Arguments::analysis_id, "Keeps chats apart."};
}

template <class Arguments>
mcp::Argument<Arguments> report_argument() {
  return {"report_ref", &Arguments::report_ref,
          "A report's id, or the start of it. By default your newest."};
}

template <class Arguments>
mcp::Argument<Arguments> report_id_argument() {
  return {"report_id", &Arguments::report_id, "The same, by another name."};
}

// The arguments of each add_ function must outlive the registry.

// Adds the tools that draw charts, and list_charts. query_metrics must be declared already.
void add_chart_tools(mcp::Registry& registry, ReportContext& feature);
// Adds generate_report, generate_research_report and generate_case_study_report.
void add_writing_tools(mcp::Registry& registry, ReportContext& feature);
// Adds open_report, list_reports, and the MCP App with its read_page.
void add_reading_tools(mcp::Registry& registry, ReportContext& feature);
void add_verify_tool(mcp::Registry& registry, const warehouse::Warehouse& warehouse);
void add_check_tool(mcp::Registry& registry, ReportContext& feature);
void add_exclusion_tools(mcp::Registry& registry, ReportContext& feature);
void add_trace_tools(mcp::Registry& registry, ReportContext& feature);

// The reply of each tool that makes or opens a report, with the fields of `further`. Writes the
// report's file if it is missing.
json::Object report_reply(ReportContext& feature, const SavedReport& report, const mcp::Call& call,
                          const json::Object& further = {});
// The caller's report, as ReportStore::load() finds it, once check_still_public() has passed it.
SavedReport load_report(ReportContext& feature, const std::string& reference,
                        const mcp::Call& call);
// The address of a file on this machine.
std::string file_uri(const fs::path& path);
// The origins of all the report's results.
warehouse::Origins origins_of(const ReportContext& feature, const SavedReport& report);
// Throws NOT_ALLOWED when the report read a table that is now private, or may no longer be read.
void check_still_public(const ReportContext& feature, const SavedReport& report,
                        const CallContext& context);

}  // namespace assay::reports
