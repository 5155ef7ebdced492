#pragma once

#include <functional>
#include <optional>
#include <string_view>

namespace assay::engine {

// Floats that stand for decimals, as 0.10 in a text file does.
struct Amount {
  int scale = 0;              // The most digits that one has after the point.
  bool has_long_sum = false;  // Their sum can have more digits than a float holds.

  bool operator==(const Amount&) const = default;
};

// Tells which columns of a query's tables hold amounts. `table` is database.table, without quotes.
// It is empty when none of the tables can have come from a text file.
using AmountColumns =
    std::function<std::optional<Amount>(std::string_view table, std::string_view column)>;

}  // namespace assay::engine
