#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

// The SQL that holds a query to min_group_size.
namespace assay::groups {

struct Limit {
  std::int64_t size = 0;
  // Whether the SQL is an admin's or an operator's, so that its caller chose only values.
  bool is_vetted = false;

  // `reason` is a clause that follows "and".
  Error refusal(std::string_view reason, std::string hint) const {
    return {ErrorCode::kNotAllowed,
            "You may see only groups of at least " + std::to_string(size) +
                " rows (min_group_size), and " + std::string(reason) + ".",
            std::move(hint)};
  }
  Error raw_rows() const {
    return refusal("this query reads rows that it does not aggregate",
                   "Aggregate one table in one SELECT, such as SELECT team, avg(salary) FROM staff "
                   "WHERE ... GROUP BY team.");
  }
};

// What runs in place of a statement.
struct Statements {
  std::string shown;  // It gives the same columns, without the small groups.
  // Each gives one number, and together they tell how many groups are small.
  std::vector<std::string> counts;
  // Whether more is computed from the groups, which would be wrong without all of them.
  bool needs_every_group = false;
};

}  // namespace assay::groups
