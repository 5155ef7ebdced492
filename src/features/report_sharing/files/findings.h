#pragma once

#include "features/reports/page/report_store.h"

namespace assay::report_sharing {

// A claim that the check of a report did not support.
struct Finding {
  bool is_contradicted = false;
  std::string text;  // The claim's sentence, the reason, and the right value if one is known.
};

// The contradicted ones come first.
std::vector<Finding> findings_of(const reports::SavedReport& report);

}  // namespace assay::report_sharing
