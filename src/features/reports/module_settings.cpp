#include "base/text.h"
#include "features/reports/module.h"

namespace assay::reports {
namespace {

// Each gate's setting also has an alias: its name without ASSAY_.
config::Setting threshold(const char* name, std::int64_t& target, const char* fallback,
                          const char* help) {
  return {.name = name,
          .aliases = {to_upper(name)},
          .type = config::whole_number(target, 0, 100),
          .fallback = fallback,
          .help = help,
          .is_advanced = true};
}

config::Setting rule(const char* name, bool& target, const char* help) {
  return {.name = name,
          .aliases = {to_upper(name)},
          .type = config::truth(target),
          .fallback = "true",
          .help = help,
          .is_advanced = true};
}

}  // namespace

config::Settings Module::settings() {
  return {
      {.name = "strict_figures",
       .type = config::truth(strict_figures_),
       .fallback = "false",
       .help = "Whether a report with an unverified figure is refused."},
      {.name = "whole_report_files",
       .type = config::whole_number(whole_files_, 1, 1'000'000),
       .fallback = "25",
       .help = "How many of the reports that were last made or opened have a file that can be "
               "copied elsewhere. Other files share one copy of the page's script, until "
               "`export_report` or `open_report` is called."},
      {.name = "gates",
       .type = config::choice(rules_.gates, {"note", "block", "off"}),
       .fallback = "note",
       .help = "What an unmet chart or report gate does. Under the profile `cerebro` the default "
               "is `block`."},
      rule("enforce_chart_preconditions", rules_.enforces_preconditions,
           "False turns all gates off."),
      threshold("min_models_detailed", rules_.models_detailed, "3",
                "Models to read before a chart."),
      threshold("min_models_detailed_lite", rules_.models_detailed_lite, "1",
                "Models to read before a chart, in the modes answer and chart."),
      threshold("min_tables_verified", rules_.tables_verified, "1",
                "Tables to describe or query before a chart."),
      threshold("min_charts_for_report", rules_.charts, "3", "Charts that a report must place."),
      threshold("min_exploratory_queries", rules_.exploratory_queries, "2",
                "Queries to run before a report, besides its charts'."),
      threshold("min_statistical_queries", rules_.statistical_queries, "1",
                "Queries of quantiles or spread that are advised."),
      threshold("min_correlation_queries", rules_.correlation_queries, "1",
                "Correlation queries that are advised."),
      rule("report_requires_explicit_mode", rules_.needs_report_mode,
           "Whether, with metrics and blocking gates, a report needs a preflight in the mode "
           "report."),
      rule("require_chart_diversity", rules_.needs_diversity,
           "Whether a report needs a line, area, bar or pie chart."),
      rule("require_dimensional_breakdown", rules_.needs_breakdown,
           "Whether a report needs a chart that splits a figure."),
      rule("require_relational_chart", rules_.needs_relation,
           "Whether a report needs a scatter, a heatmap or a correlation query."),
      rule("enforce_stock_flow_discipline", rules_.checks_stock_flow,
           "Whether to look for balances summed across dates."),
      rule("enforce_residual_bucket_disclosure", rules_.checks_residual_bucket,
           "Whether to look for unlabelled rows that are left out."),
      rule("enforce_stationarity_on_correlations", rules_.checks_stationarity,
           "Whether to look for correlations of trending series."),
      rule("enforce_aggregator_volume_dedup", rules_.checks_aggregator_volume,
           "Whether to look for trade volume that is counted twice."),
      {.name = "routed_volume_tables",
       .type = config::names(rules_.routed_volume_tables),
       .help = "Tables, without their database, that hold a routed trade once for each pool. The "
               "gate `aggregator_volume_dedup` looks for sums of their volume.",
       .is_advanced = true},
      rule("enforce_discovered_model_coverage", rules_.checks_coverage,
           "Whether to note models that were found and never examined."),
      rule("thinking_always_on", thinking_always_on_,
           "Whether `set_thinking_mode` is kept from turning notes off."),
      {.name = "trace_days",
       .aliases = {"THINKING_LOG_RETENTION_DAYS"},
       .type = config::number(trace_days_, 0.01, 36500),
       .fallback = "30",
       .help = "Days for which the reasoning trace is kept."},
  };
}

}  // namespace assay::reports
