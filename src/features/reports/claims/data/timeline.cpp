#include "features/reports/claims/data/timeline.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace assay::reports::claims {

using Length = Period::Length;

namespace {

// Whether months or longer periods lie between the two.
bool have_gap(const Period& one, const Period& other) {
  if (one.length < Length::kMonth) return false;
  const int months =
      one.length == Length::kYear ? 12 : (one.last - one.first + 2) / Period::kMonthDays;
  const int apart = std::abs(((one.year - other.year) * 12) + one.month() - other.month());
  return apart != months && (one.year != 0 || 12 - apart != months);
}

}  // namespace

MemberIds members_between(std::uint32_t first, std::uint32_t last) {
  MemberIds members(last >= first ? last - first + 1 : 0);
  std::iota(members.begin(), members.end(), first);
  return members;
}

MemberIds Timeline::in_year(const Period& period, int year) const {
  MemberIds members;
  const auto own = std::ranges::equal_range(periods_, year, {}, &Period::year);
  for (auto row = own.begin(); row != own.end(); ++row) {
    if (period.holds(*row)) members.push_back(static_cast<std::uint32_t>(row - periods_.begin()));
  }
  const int months = (period.last - period.first + 2) / Period::kMonthDays;
  const bool is_partial = grain() == Length::kMonth && std::ssize(members) < months;
  return is_partial ? MemberIds() : members;
}

MemberIds Timeline::find(Period period, bool takes_earlier_year) const {
  const int first_year = periods_.front().year;
  if (first_year == 0 || period.year != 0)
    return in_year(period, first_year == 0 ? 0 : period.year);
  // A weekday or an hour is meant of every year.
  const bool recurs = period.first == 0 && period.week == 0;
  MemberIds found;
  for (int year = periods_.back().year; year >= first_year; --year) {
    MemberIds members = in_year(period, year);
    if (members.empty()) continue;
    if (recurs) members.insert(members.end(), found.begin(), found.end());
    found = std::move(members);
    if (!recurs && !std::exchange(takes_earlier_year, false)) break;
  }
  return found;
}

const std::vector<MemberIds>& Timeline::groups(Length length) const {
  const auto [known, is_new] = groups_.try_emplace(length);
  const bool can_group =
      length == grain() || (length > grain() && length != Length::kWeek &&
                            (periods_.front().first != 0 || length == Length::kYear));
  Period before;
  for (std::uint32_t member = 0; is_new && can_group && member < size(); ++member) {
    const Period& own = periods_[member];
    const Period group = length == grain()        ? own
                         : length == Length::kDay ? Period::of_day(own.year, own.month(), own.day())
                                                  : Period::around(own.year, own.month(), length);
    if (member == 0 || group != before) known->second.emplace_back();
    known->second.back().push_back(member);
    before = group;
  }
  return known->second;
}

MemberIds Timeline::shifted(const MemberIds& members, int steps) const {
  if (members.empty()) return {};
  const std::int64_t beside = members.front() + std::int64_t{steps};
  if (members.size() == 1 && size() > 2 && beside >= 0 && beside < size() &&
      have_gap(periods_[members.front()], periods_[beside]))
    return {};
  for (const Length length :
       {Length::kDay, Length::kMonth, Length::kQuarter, Length::kHalf, Length::kYear}) {
    if (members.size() == 1) break;
    const std::vector<MemberIds>& all = groups(length);
    const auto own = std::ranges::lower_bound(all, members.front(), {},
                                              [](const MemberIds& group) { return group.front(); });
    if (own == all.end() || *own != members) continue;
    const auto place = (own - all.begin()) + steps;
    // A period that the result has only in part is no measure for a whole one.
    const bool is_there =
        place >= 0 && place < std::ssize(all) && all[place].size() * 10 >= members.size() * 9;
    return is_there ? all[place] : MemberIds();
  }
  const std::int64_t first = members.front() + (steps * std::ssize(members));
  const std::int64_t last = first + std::ssize(members) - 1;
  if (first < 0 || last >= size() || members.back() - members.front() + 1 != members.size())
    return {};
  return members_between(static_cast<std::uint32_t>(first), static_cast<std::uint32_t>(last));
}

MemberIds Timeline::year_before(const MemberIds& members) const {
  MemberIds earlier;
  for (const std::uint32_t member : members) {
    Period period = periods_[member];
    if (period.year-- == 0) return {};
    const MemberIds same = in_year(period, period.year);
    if (same.size() != 1) return {};
    earlier.push_back(same.front());
  }
  return earlier;
}

}  // namespace assay::reports::claims
