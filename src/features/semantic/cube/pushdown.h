#pragma once

#include <functional>

#include "features/semantic/cube/binding.h"

namespace assay::semantic::cube {

// The query's filters, as FILTER_PARAMS repeats them inside a model's SQL.
struct Pushdown {
  // A member of a filter group, as the place where the group stands writes it.
  struct Target {
    const Member* member = nullptr;
    std::optional<std::size_t> arity;  // Of a function. Nothing for a column.
    // The column, or the function's condition on these values.
    std::function<Expr(std::span<const Expr>)> sql;
    bool is_shifted = false;  // Whether a time_shift moves the member, and `sql` does not follow.
    bool may_be_its_date = false;  // Whether the member may be the date of the column's time.
  };

  // What the filters say of those members alone. It holds for every row if they say nothing.
  Expr condition(const Model& model, const Clock& clock, std::span<const Target> targets) const;

  const Binding* binding = nullptr;  // Null where there is no query.
  Faults* faults = nullptr;
  std::size_t root = 0;
  bool has_window = false;            // Whether rows from outside the date range are needed.
  std::optional<std::size_t> source;  // The table in whose own SQL the group stands.
};

// Otherwise it is a mere parameter, such as a dimension whose SQL is NULL.
bool reads_rows(const Dimension& dimension);

// As Cube writes a time: to the millisecond.
std::string cube_time(Moment moment);

}  // namespace assay::semantic::cube
