#pragma once

#include <string>

namespace assay::marketing {

// One test of a review. The review passes when all do.
struct Check {
  const char* name = "";
  bool has_passed = false;
  std::string details;
  std::string fix;  // Only heeded for a failure.
};

}  // namespace assay::marketing
