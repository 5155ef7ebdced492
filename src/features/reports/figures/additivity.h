#pragma once

#include "features/reports/table.h"

namespace assay::reports {

// A reason not to add up a column.
struct Objection {
  enum class Weight : std::uint8_t {
    kNone,
    kUnlessSummed,  // A name such as "price", which an author's own sum() in SQL outweighs.
    kDoubt,         // No sum is made unasked.
    kCertain,       // No sum is made.
  };

  explicit operator bool() const { return weight != Weight::kNone; }

  Weight weight = Weight::kNone;
  std::string reason;  // Such as "it is an average".
};

// Why no total, mean or count of `rows` can be right: the result was cut short, or some of the rows
// are totals of the others.
Objection objection_to_rows(const ResultTable& table, std::span<const std::size_t> rows);

// Why a column's values in `rows` may not be in one unit, as when the rows differ in currency.
Objection objection_to_units(const ResultTable& table, std::size_t column,
                             std::span<const std::size_t> rows);

// Why the sum of a column over `rows` would mean nothing, as for ratios, distinct counts and years.
// It goes by the column's SQL, its name and its values, and includes objection_to_rows().
Objection objection_to_sum(const ResultTable& table, std::size_t column,
                           std::span<const std::size_t> rows);

// Whether the query has a LIMIT, so that its rows may be only the first of more.
bool may_be_first_rows(const ResultTable& table);

}  // namespace assay::reports
