#pragma once

#include <array>
#include <cstdint>
#include <optional>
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
  bool is_one_of_several = false;  // It looks like data, and so may other subtotals.
};

// A number by DecimalMark, since the column's mark is not known yet. 0 for no number.
using RowAmount = std::array<double, 2>;
using RowAmounts = std::vector<RowAmount>;

// The columns that may hold amounts.
std::vector<std::size_t> amount_columns(const TableLayout& layout);
void read_amounts(std::span<const std::string_view> fields, std::span<const std::size_t> columns,
                  RowAmounts& amounts);

struct RowSums {
  RowAmounts amounts;
  std::uint64_t rows = 0;

  void add(std::span<const RowAmount> row);
};

// Allows only for the rounding of doubles.
inline constexpr double kExactSumTolerance = 1e-9;

// The DecimalMark under which a number that is not 0 equals the sum, within a few cents.
std::optional<std::size_t> agreeing_mark(const RowAmount& stated, const RowAmount& sum,
                                         double tolerance);
// Significant ones: 535 and 1.25 have three, and 6000 has one. Many are hardly a sum by chance.
bool has_digits(double number, int least);

// How many of a row's numbers equal the sums that they would be in a totals row.
struct SumAgreement {
  SumAgreement(std::span<const RowAmount> stated, std::span<const RowAmount> sums,
               double tolerance);

  bool are_most() const { return equal * 2 > numbers; }
  // Rates and counts of distinct users add up to nothing.
  bool is_beyond_chance() const { return is_precise && equal * 3 >= numbers; }

  std::size_t numbers = 0;
  std::size_t equal = 0;
  bool is_unlikely = false;  // Small whole numbers add up by chance.
  bool is_precise = false;   // One of them has three significant digits.
};

}  // namespace assay::files
