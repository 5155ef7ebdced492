#pragma once

#include <map>

#include "features/reports/claims/data/dimension.h"

namespace assay::reports::claims {

// Finds periods among the members of a dimension of time. It remembers its work, so it is not
// thread-safe.
class Timeline {
 public:
  explicit Timeline(const Dimension& time) : periods_(time.periods) {}

  std::uint32_t size() const { return static_cast<std::uint32_t>(periods_.size()); }
  Period::Length grain() const { return periods_.front().length; }

  // The members in `period`. If it has no year and several years have it, those of the latest, or
  // of the one before. A quarter or half that lacks some of its months has none.
  MemberIds find(Period period, bool takes_earlier_year) const;
  // The members in groups of `length`, such as months by quarter, in order. Empty if they are
  // longer than that.
  const std::vector<MemberIds>& groups(Period::Length length) const;
  // The period of the same length that is `steps` later. Empty if there is none.
  MemberIds shifted(const MemberIds& members, int steps) const;
  MemberIds year_before(const MemberIds& members) const;

 private:
  MemberIds in_year(const Period& period, int year) const;

  std::span<const Period> periods_;
  mutable std::map<Period::Length, std::vector<MemberIds>> groups_;
};

// The members from `first` to `last`.
MemberIds members_between(std::uint32_t first, std::uint32_t last);

}  // namespace assay::reports::claims
