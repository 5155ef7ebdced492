#pragma once

#include "features/reports/charts/chart.h"
#include "features/reports/gates/progress.h"
#include "features/reports/gates/rules.h"

namespace assay::reports {

// How much the catalog holds. A gate never asks for more models than there are.
struct CatalogCounts {
  std::int64_t models = 0;  // Tables and dbt models.
  bool has_metrics = false;
};

// The gates that are not met for drawing a chart. `is_governed` means a chart of metrics.
std::vector<Gap> check_chart(const Rules& rules, const Progress& progress,
                             const CatalogCounts& catalog_counts, bool is_governed);

// What a report shows.
struct Contents {
  const std::vector<Chart>& charts;
  const Tables& tables;
  bool has_grid = false;
};

// The gates that are not met for writing a report.
std::vector<Gap> check_report(const Rules& rules, const Progress& progress,
                              const CatalogCounts& catalog_counts, const Contents& contents);

// Whether a report's reader is told of a gap, under "Known limitations".
bool is_limitation(const Rules& rules, const Gap& gap);

// Names the unmet gates in `trail`. Where gates block, throws one GATE_UNMET for all the hard gaps.
void enforce(const Rules& rules, std::span<const Gap> gaps, json::Object& trail);

}  // namespace assay::reports
