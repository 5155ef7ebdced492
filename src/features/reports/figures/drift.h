#pragma once

#include "features/reports/table.h"

namespace assay::reports {

// How one of a page's results differs from `now`, in sentences. None when it does not: the order of
// rows and the last digits of a float, which an engine is free to change, do not count.
// `before` is the result's earlier rows, or null where only their hash and the cited ones are
// known.
std::vector<std::string> what_moved(const json::Object& page, const std::string& result_id,
                                    const json::Array* before, const ResultTable& now);

}  // namespace assay::reports
