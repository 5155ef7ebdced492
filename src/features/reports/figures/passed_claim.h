#pragma once

#include "base/json.h"

namespace assay::reports {

// A claim that verify_numbers passed, and whose components are all in results.
struct PassedClaim {
  double value = 0;
  json::Object shown;  // {label, formula, computed, result_ids}
};

}  // namespace assay::reports
