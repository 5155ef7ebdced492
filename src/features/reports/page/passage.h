#pragma once

#include "features/reports/claims/checker.h"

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

// A paragraph, a heading, a card or a table's row.
struct Passage {
  claims::Text::Role role = claims::Text::Role::kProse;
  std::vector<Run> runs;
};

inline constexpr auto kFigureKinds =
    std::to_array<const char*>({"cited", "matched", "verified", "unverified"});

struct CheckedText {
  // How many figures there are of each kind.
  json::Object counts_by_kind() const;

  std::string html;
  json::Array figures;
  json::Array unverified;
  std::map<std::string, std::size_t> counts;  // By kind.
};

// Checks the passages' prose against `tables`, and writes them as HTML with a button on each
// claim.
CheckedText write_passages(const std::vector<Passage>& passages, const Tables& tables,
                           std::vector<PassedClaim> passed);

}  // namespace assay::reports
