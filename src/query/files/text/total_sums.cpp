#include "query/files/text/total_sums.h"

#include <cmath>

#include "query/files/values/number_spelling.h"

namespace assay::files {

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
    const auto adds_up = [&](int mark) {
      return std::abs(sums[i][mark] - amount[mark]) < tolerance * std::abs(amount[mark]);
    };
    if (amount != RowAmount()) ++numbers;
    if (!adds_up(0) && !adds_up(1)) continue;
    ++equal;
    is_unlikely = is_unlikely || std::abs(amount[0]) >= 10 || amount[0] != std::round(amount[0]) ||
                  amount[0] == 0;
  }
}

}  // namespace assay::files
