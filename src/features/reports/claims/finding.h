#pragma once

#include "features/reports/figures/citation.h"
#include "features/reports/figures/passed_claim.h"

namespace assay::reports::claims {

enum class Verdict : std::uint8_t { kSupported, kContradicted, kUnverified };

// One claim of a text, and what the results say to it.
struct Finding {
  std::size_t start = 0;  // Of its figure, or of the word that makes it.
  std::size_t end = 0;
  Verdict verdict = Verdict::kUnverified;
  std::string sentence;

  // What supports it: one of these.
  std::optional<CellPlace> cell;
  json::Object working;                  // {formula, computed, operands}
  const ResultTable* counted = nullptr;  // The figure is this result's number of rows.
  const PassedClaim* passed = nullptr;

  std::string reason;    // Why it is not supported.
  std::string expected;  // What would be right in its place. It may be empty.
};

}  // namespace assay::reports::claims
