#pragma once

#include "features/reports/table.h"

namespace assay::reports {

// A result's warnings for a report's reader, who has no use for advice on which tool to call. They
// do not say that it was cut short, which a chart and a table do in their own words.
std::vector<std::string> caveats_of(const ResultTable& table);

// Adds to a page's `limitations` the caveats of its results, and which of them were cut short.
void add_caveats(const Tables& tables, std::vector<std::string>& limitations);

}  // namespace assay::reports
