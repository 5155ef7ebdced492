#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace assay::files {

// How surely a field's words make its row a totals row, from least to most.
enum class TotalLabel : std::uint8_t {
  kNone,
  kSummary,  // "Average", "Net profit"
  kBalance,  // "Closing balance", "Carried forward"
  kHint,     // "All departments", "North Result" and SAP's stars, which count only beside a sum
  kPhrase,   // "Total revenue" and "North Total", but also "Total Energies"
  kWord,     // "Total"
  kCertain,  // "Grand total", "Total: Account"
};

// Quick for a field that is no label.
TotalLabel total_label(std::string_view field);

// As "Count" and "Number of rows" do.
bool speaks_of_count(std::string_view label);

// Whether a phrase speaks of amounts, as "Total revenue" does, and is no name like "Total
// Energies".
bool names_a_measure(std::string_view phrase, std::span<const std::string> columns);

}  // namespace assay::files
