#pragma once

#include <functional>
#include <optional>
#include <string_view>

namespace assay::engine {

// A float keeps every decimal of up to this many digits.
inline constexpr int kFloatDigits = 15;

// A cast straight from a float would cut 19.99 to 19.98.
inline constexpr std::string_view kFloatAndDecimalHint =
    "Convert one side: a Decimal with toFloat64(x), or a float with toDecimal128(toString(x), 2).";

// Floats that stand for decimals, as 0.10 in a text file does.
struct Amount {
  int scale = 0;              // The most digits that one has after the point.
  bool has_long_sum = false;  // Their sum can have more digits than a float holds.
  bool stays_float = false;   // The statement asks for a float, however long a sum is.

  bool operator==(const Amount&) const = default;
};

// Tells which columns of a query's tables hold amounts. `table` is database.table, without quotes.
// It is empty when none of the tables can have come from a text file.
using AmountColumns =
    std::function<std::optional<Amount>(std::string_view table, std::string_view column)>;

}  // namespace assay::engine
