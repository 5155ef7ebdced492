#include "features/reports/gates/gates.h"

#include <fmt/core.h>

#include "base/text.h"
#include "features/reports/gates/discipline.h"
#include "query/warehouse/inputs.h"

namespace assay::reports {
namespace {

bool has_type(const Contents& contents, std::initializer_list<std::string_view> types) {
  return std::ranges::any_of(contents.charts,
                             [&](const Chart& chart) { return contains(types, chart.type); });
}

Gap untried_metrics() {
  return {"semantic_attempt", "A governed metric fits the question: try query_metrics before SQL.",
          "A governed metric covers this question, but the figures come from ad hoc SQL."};
}

void check_composition(const Rules& rules, const Progress& progress, const Contents& contents,
                       std::vector<Gap>& gaps) {
  if (std::ssize(contents.charts) < rules.charts)
    gaps.push_back(
        {"min_charts",
         fmt::format("Place at least {} charts; it has {}.", rules.charts, contents.charts.size()),
         "It rests on few views of the data."});
  if (rules.needs_diversity && !has_type(contents, {"line", "area", "bar", "pie"}))
    gaps.push_back({"chart_diversity", "Add a line, area, bar or pie chart.",
                    "It shows no trend or comparison."});
  if (progress.queries < rules.exploratory_queries)
    gaps.push_back({"exploratory_queries",
                    fmt::format("Run at least {} queries first; there were {}.",
                                rules.exploratory_queries, progress.queries),
                    "The data was little explored beforehand."});
  if (rules.needs_breakdown && !has_type(contents, {"pie", "treemap", "heatmap", "sankey"}) &&
      std::ranges::all_of(contents.charts, &std::string::empty, &Chart::series_field))
    gaps.push_back({"dimensional_breakdown",
                    "Add a chart with a series_field, or a pie, treemap, heatmap or sankey.",
                    "No chart splits a figure into its parts."});
  if (rules.judge_method() && rules.needs_relation && !has_type(contents, {"scatter", "heatmap"}) &&
      progress.correlation_queries == 0)
    gaps.push_back({"relational_analysis",
                    "Add a scatter or heatmap chart, or run a correlation query.",
                    "It does not examine how measures relate."});
  if (!contents.has_grid && std::ranges::count(contents.charts, "numberDisplay", &Chart::type) > 1)
    gaps.push_back({"number_grid", "Put the numberDisplay charts in a {{grid:N}} block."});
}

void advise(const Rules& rules, const Progress& progress, std::vector<Gap>& gaps) {
  const std::vector<std::string> uncovered = progress.uncovered();
  if (rules.checks_coverage && !uncovered.empty())
    gaps.push_back({"discovered_model_coverage",
                    "Look at, query or exclude (record_model_exclusion) these: " +
                        abbreviate(join(uncovered, ", "), 1000) + ".",
                    "Some tables that the search found were not examined.", false});
  if (progress.statistical_queries < rules.statistical_queries)
    gaps.push_back(
        {"statistical_query", "Consider a query of medians, quantiles or spread.", "", false});
  if (rules.judge_method() && progress.correlation_queries < rules.correlation_queries)
    gaps.push_back({"correlation_query", "Consider a correlation or regression query.", "", false});
}

}  // namespace

std::vector<Gap> check_chart(const Rules& rules, const Progress& progress,
                             const CatalogCounts& catalog_counts, bool is_governed) {
  std::vector<Gap> gaps;
  if (!rules.are_on()) return gaps;
  if (catalog_counts.has_metrics && progress.route.empty())
    gaps.push_back({"routing", "Call find or preflight_analytics_request with the question."});
  if (is_governed) return gaps;
  if (progress.route == "semantic_ready" && progress.metric_attempts == 0)
    gaps.push_back(untried_metrics());
  const char* unchecked = "The tables were not all looked into before they were used.";
  if (progress.discoveries == 0 && catalog_counts.models > 0)
    gaps.push_back({"discovery", "Search with search_models or discover_models.", unchecked});
  const std::int64_t details =
      std::min(catalog_counts.models, is_one_of(progress.mode, {"answer", "chart"})
                                          ? rules.models_detailed_lite
                                          : rules.models_detailed);
  if (std::ssize(progress.detailed) < details)
    gaps.push_back({"models_detailed",
                    fmt::format("Read {} models with get_model_details; so far {}.", details,
                                progress.detailed.size()),
                    unchecked});
  const std::int64_t tables = std::min(catalog_counts.models, rules.tables_verified);
  if (std::ssize(progress.verified) < tables)
    gaps.push_back({"tables_verified",
                    fmt::format("Check {} table(s) with describe_table; so far {}.", tables,
                                progress.verified.size()),
                    unchecked});
  return gaps;
}

std::vector<Gap> check_report(const Rules& rules, const Progress& progress,
                              const CatalogCounts& catalog_counts, const Contents& contents) {
  std::vector<Gap> gaps;
  if (!rules.are_on()) return gaps;
  if (!rules.block()) {
    // No chart was refused for these gaps, so the report's reply names them.
    gaps = check_chart(rules, progress, catalog_counts,
                       std::ranges::all_of(contents.charts, &Chart::is_governed));
    std::erase_if(gaps, [](const Gap& gap) { return gap.limitation.empty(); });
  } else if (catalog_counts.has_metrics) {
    if (rules.needs_report_mode && !progress.has_report_preflight)
      gaps.push_back({"report_mode", "Call preflight_analytics_request with mode \"report\"."});
    if (progress.route == "semantic_ready" && progress.metric_attempts == 0)
      gaps.push_back(untried_metrics());
  }
  check_composition(rules, progress, contents, gaps);
  for (const Chart& chart : contents.charts) {
    if (chart.is_governed) continue;
    const std::string sql = sql_with_parts(contents.tables.all().at(chart.result_id).receipt());
    std::ranges::move(check_discipline(rules, chart.id, chart.title, sql),
                      std::back_inserter(gaps));
  }
  advise(rules, progress, gaps);
  return gaps;
}

bool is_limitation(const Rules& rules, const Gap& gap) {
  return !gap.limitation.empty() && (gap.is_about_data || rules.judge_method());
}

void enforce(const Rules& rules, std::span<const Gap> gaps, json::Object& trail) {
  std::vector<std::string> names;
  std::vector<std::string> remedies;
  for (const Gap& gap : gaps) {
    if (!gap.is_hard && gap.limitation.empty()) continue;
    names.push_back(gap.gate);
    if (gap.is_hard) remedies.push_back(gap.gate + ": " + gap.remedy);
  }
  if (!names.empty()) trail["unmet_gates"] = json::strings(names);
  if (rules.block() && !remedies.empty())
    throw Error(ErrorCode::kGateUnmet,
                "These gates are not met. " + abbreviate(join(remedies, " "), 6000),
                "Meet them all, then call again.");
}

}  // namespace assay::reports
