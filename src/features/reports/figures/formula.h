#pragma once

#include <functional>

#include "base/decimal.h"

namespace assay::reports {

inline constexpr std::size_t kMaxFormulaBytes = 2000;

struct Computed {
  Decimal value;  // Exact, or cut after 30 significant digits when it never ends.
  bool has_operator = false;
  bool is_within_tolerance = false;
};

// Computes a formula of names, numbers, + - * / and brackets, in exact arithmetic. The tolerance is
// a percentage of the result, around which `claimed` is tested. Throws INVALID_ARGUMENT.
Computed compute(std::string_view formula,
                 const std::function<Decimal(const std::string&)>& value_of, const Decimal& claimed,
                 const Decimal& tolerance);

}  // namespace assay::reports
