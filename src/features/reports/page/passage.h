#pragma once

#include "features/reports/figures/evidence.h"

namespace assay::reports {

// A stretch of a page's body.
struct Run {
  enum class Kind : std::uint8_t { kMarkup, kProse, kCited, kGap };

  Kind kind = Kind::kMarkup;
  std::string text;
  CellPlace cell;
  std::string citation;  // What stood in the braces.
  json::Object figure;   // The ready-made figure of a cited run that has no cell.
};

// A paragraph, a card or a table's row.
using Passage = std::vector<Run>;

struct CheckedText {
  std::string html;
  json::Array figures;
  json::Array unverified;
  std::map<std::string, std::size_t> counts;  // By kind.
};

// Checks the passages' prose against `tables`, and writes them as HTML with a button on each
// figure.
CheckedText write_passages(const std::vector<Passage>& passages, const Tables& tables,
                           std::vector<PassedClaim> claims);

}  // namespace assay::reports
