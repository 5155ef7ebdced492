#pragma once

#include <compare>

#include "base/decimal.h"
#include "base/json.h"

namespace assay::sql_metrics {

std::strong_ordering order_of(const Decimal& a, const Decimal& b);

// The change from one cell to another. `delta` and `percent` are null unless both are numbers.
struct Change {
  Change(const json::Value& from, const json::Value& to);

  json::Value delta;    // Exact, and a string where the cells are.
  json::Value percent;  // Of the size of `from`, so a rise is positive. Null when that is 0.
  Decimal size;         // The delta without its sign.
};

}  // namespace assay::sql_metrics
