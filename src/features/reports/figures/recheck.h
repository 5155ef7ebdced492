#pragma once

#include <string>
#include <vector>

#include "query/warehouse/warehouse.h"

namespace assay::reports {

// What running one of a report's queries again has shown.
struct Recheck {
  std::string verdict;  // Such as "same", "moved" or "stale".
  std::vector<std::string> lines;
};

// `moved` is what differs in the new result `now`. A copy gives the same rows whatever has become
// of its source, so a result from one is not simply the same.
Recheck judge_recheck(const warehouse::Warehouse& warehouse, const warehouse::Receipt& now,
                      std::vector<std::string> moved);

}  // namespace assay::reports
