#pragma once

#include <cstdint>

#include "features/reports/claims/language/period.h"

namespace assay::reports::claims {

using MemberIds = std::vector<std::uint32_t>;

// A column that tells rows apart. Its members are its different values.
struct Dimension {
  std::size_t size() const { return labels.size(); }
  bool is_time() const { return !periods.empty(); }
  std::span<const std::uint32_t> rows_of(std::uint32_t member) const {
    return std::span(rows).subspan(row_starts[member], row_starts[member + 1] - row_starts[member]);
  }
  // Fills `rows` from `member_of`.
  void index_rows();

  std::string name;
  std::vector<std::string> nouns;   // The words of its name, in the singular.
  std::vector<std::string> labels;  // For each member.
  std::vector<Period> periods;      // For each member of time, which are in order.
  bool is_numeric = false;          // Its members are ids, so their digits alone name nothing.
  MemberIds member_of;              // For each row.
  MemberIds rows;                   // Ordered by member.
  MemberIds row_starts;
};

// A dimension with a member for each different one of `cells`.
Dimension label_dimension(std::span<const std::string> cells);
// The same for time. Dates that all start a month become months, and so for other lengths.
Dimension time_dimension(std::vector<Period> cells);

}  // namespace assay::reports::claims
