#pragma once

#include <string_view>
#include <vector>

#include "features/reports/gates/rules.h"

namespace assay::reports {

// The functions here read the words of a statement and not its tables, so they can be wrong either
// way.

struct QueryTraits {
  bool is_statistical = false;
  bool is_correlation = false;
};
QueryTraits traits_of(std::string_view sql);

// The ways in which a chart's SQL may mislead, except for those that the chart's title admits.
std::vector<Gap> check_discipline(const Rules& rules, const std::string& chart_id,
                                  const std::string& title, std::string_view sql);

}  // namespace assay::reports
