#pragma once

#include "features/reports/charts/chart.h"

namespace assay::reports {

// Reads the argument `targets`. Throws INVALID_ARGUMENT or TOO_LARGE.
std::vector<Target> read_targets(const json::Array& given);
// As read_targets() takes them.
json::Array write_targets(const std::vector<Target>& targets);

// Marks each of the chart's targets on a series of its axis.
void add_targets(const Chart& chart, const ResultTable& table, json::Object& option);

}  // namespace assay::reports
