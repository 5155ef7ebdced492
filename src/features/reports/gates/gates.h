#pragma once

#include "features/reports/charts/chart.h"
#include "features/reports/gates/progress.h"
#include "features/reports/gates/rules.h"

namespace assay::reports {

// What there is to work with. No threshold exceeds it.
struct CatalogCounts {
  std::int64_t models = 0;  // Tables and dbt models.
  bool has_metrics = false;
};

std::vector<Gap> check_chart(const Rules& rules, const Progress& progress,
                             const CatalogCounts& catalog_counts, bool is_governed);

struct Contents {
  const std::vector<Chart>& charts;
  const Tables& tables;
  bool has_grid = false;
};
std::vector<Gap> check_report(const Rules& rules, const Progress& progress,
                              const CatalogCounts& catalog_counts, const Contents& contents);

// Where gates block, throws one GATE_UNMET for all the hard ones. Its trail names them.
void enforce(const Rules& rules, std::span<const Gap> gaps, json::Object& trail);

}  // namespace assay::reports
