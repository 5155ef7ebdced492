#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "query/files/text/table_layout.h"

// The arithmetic by which a row shows itself to be the sum of others.
namespace assay::files {

// A row that is no data, or may be none.
struct LeftOutRow {
  ByteRange place;
  std::uint64_t last_line = 0;
  std::string label;
  bool is_doubtful = false;
  bool is_half = false;  // The rows above add up to twice its numbers, so they hold subtotals.
};

// A number by DecimalMark, since the column's mark is not known yet. 0 for no number.
using RowAmount = std::array<double, 2>;
using RowAmounts = std::vector<RowAmount>;

RowAmount amount_of(std::string_view field);

struct RowSums {
  RowAmounts amounts;
  std::uint64_t rows = 0;

  void add(std::span<const RowAmount> row);
};

// Allows only for the rounding of doubles.
inline constexpr double kExactSumTolerance = 1e-9;

// How many of a row's numbers equal the sums that they would be in a totals row.
struct SumAgreement {
  SumAgreement(std::span<const RowAmount> stated, std::span<const RowAmount> sums,
               double tolerance);

  bool are_most() const { return equal * 2 > numbers; }

  std::size_t numbers = 0;
  std::size_t equal = 0;
  bool is_unlikely = false;  // Small whole numbers add up by chance.
};

}  // namespace assay::files
