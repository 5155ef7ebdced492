#include "query/files/text/total_sums.h"

#include <cmath>

#include "query/files/values/number_spelling.h"

namespace assay::files {
namespace {

RowAmount amount_of(std::string_view field) {
  if (field.empty()) return {};
  if (const auto plain = read_plain_number(field); plain && !plain->reads_two_ways())
    return {plain->to_double(), plain->to_double()};
  const auto read = [&](DecimalMark mark) {
    const auto number = read_number(field, mark, /*takes_codes=*/true);
    return number ? number->value.to_double().value_or(0) : 0;
  };
  return {read(DecimalMark::kPoint), read(DecimalMark::kComma)};
}

}  // namespace

std::vector<std::size_t> amount_columns(const TableLayout& layout) {
  std::vector<std::size_t> columns;
  for (std::size_t i = 0; i < layout.shapes.size(); ++i) {
    const Look look = layout.shapes[i].look;
    if (look == Look::kNumber || (look == Look::kEmpty && !layout.header[i].empty()))
      columns.push_back(i);
  }
  return columns;
}

void read_amounts(std::span<const std::string_view> fields, std::span<const std::size_t> columns,
                  RowAmounts& amounts) {
  amounts.resize(columns.size());
  for (std::size_t i = 0; i < columns.size(); ++i)
    amounts[i] = columns[i] < fields.size() ? amount_of(fields[columns[i]]) : RowAmount();
}

std::optional<std::size_t> agreeing_mark(const RowAmount& stated, const RowAmount& sum,
                                         double tolerance) {
  for (std::size_t mark = 0; mark < stated.size(); ++mark) {
    const double size = std::abs(stated[mark]);
    // A total is some cents out if it was made before its parts were rounded.
    const double rounding = std::min(0.1, 2e-4 * size);
    if (std::abs(sum[mark] - stated[mark]) < std::max(tolerance * size, rounding)) return mark;
  }
  return std::nullopt;
}

bool has_digits(double number, int least) {
  const double in_fewer =
      std::abs(number) / std::pow(10, std::floor(std::log10(std::abs(number))) + 2 - least);
  return std::abs(in_fewer - std::round(in_fewer)) > kExactSumTolerance;
}

void RowSums::add(std::span<const RowAmount> row) {
  amounts.resize(row.size());
  for (std::size_t i = 0; i < row.size(); ++i) {
    amounts[i][0] += row[i][0];
    amounts[i][1] += row[i][1];
  }
  ++rows;
}

SumAgreement::SumAgreement(std::span<const RowAmount> stated, std::span<const RowAmount> sums,
                           double tolerance) {
  for (std::size_t i = 0; i < sums.size(); ++i) {
    const RowAmount& amount = stated[i];
    if (amount != RowAmount()) ++numbers;
    const auto mark = agreeing_mark(amount, sums[i], tolerance);
    if (!mark) continue;
    ++equal;
    is_precise = is_precise || has_digits(amount[*mark], 3);
    is_unlikely = is_unlikely || std::abs(amount[0]) >= 10 || amount[0] != std::round(amount[0]) ||
                  amount[0] == 0;
  }
}

}  // namespace assay::files
