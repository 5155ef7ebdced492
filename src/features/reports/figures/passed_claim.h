#pragma once

#include "features/reports/table.h"

namespace assay::reports {

// A claim that verify_numbers passed, and whose components are all in results.
struct PassedClaim {
  double value = 0;
  json::Object shown;  // {label, formula, computed, result_ids}
};

// The claims that may support a figure. `passed` holds entries of verify_numbers' replies. A claim
// counts only if each number that was typed into it is in one of `tables`.
std::vector<PassedClaim> supported_claims(const json::Array& passed, const Tables& tables);

}  // namespace assay::reports
