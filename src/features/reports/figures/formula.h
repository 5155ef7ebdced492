#pragma once

#include <functional>
#include <vector>

#include "base/decimal.h"

namespace assay::reports {

inline constexpr std::size_t kMaxFormulaBytes = 2000;

struct Computed {
  Decimal value;  // Exact, or cut after 30 significant digits when it never ends.
  bool has_operator = false;
  bool is_within_tolerance = false;
  // The numbers in the formula's text that are data, as 9002.9 is and the 100 of a percentage is
  // not.
  std::vector<Decimal> amounts;
};

// Computes a formula of names, numbers, + - * / ^, brackets, round, abs and pow. The arithmetic is
// exact, but for a power that is not whole, which has 14 significant digits. The tolerance is a
// percentage of the result, around which `claimed` is tested. Throws INVALID_ARGUMENT.
Computed compute(std::string_view formula,
                 const std::function<Decimal(const std::string&)>& value_of,
                 const Decimal& claimed = {}, const Decimal& tolerance = {});

}  // namespace assay::reports
