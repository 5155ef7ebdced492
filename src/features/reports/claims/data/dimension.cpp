#include "features/reports/claims/data/dimension.h"

#include <fmt/core.h>

#include <bit>
#include <chrono>
#include <numeric>
#include <unordered_map>

#include "base/months.h"
#include "base/text.h"

namespace assay::reports::claims {
namespace {

using Length = Period::Length;

std::chrono::sys_days date_of(const Period& day) {
  return std::chrono::year(day.year) / day.month() / day.day();
}

// A coarser length than a day, if the dates all stand for such periods.
Length length_of_dates(std::span<const Period> dates) {
  const auto all = [&](auto test) { return std::ranges::all_of(dates, test); };
  const bool start = all([](const Period& date) { return date.day() == 1; });
  const bool end = all([](const Period& date) {
    return std::chrono::year_month_day(date_of(date) + std::chrono::days(1)).day() ==
           std::chrono::day(1);
  });
  const bool is_one =
      all([&](const Period& date) { return date_of(date) == date_of(dates.front()); });
  if (!start && !end)
    return !is_one &&
                   all([&](const Period& date) { return date.weekdays == dates.front().weekdays; })
               ? Length::kWeek
               : Length::kDay;
  if (is_one) return Length::kMonth;
  if (all([&](const Period& date) { return date.month() == (start ? 1 : 12); }))
    return Length::kYear;
  return all([&](const Period& date) { return date.month() % 3 == (start ? 1 : 0); })
             ? Length::kQuarter
             : Length::kMonth;
}

void widen_dates(std::span<Period> cells) {
  const auto is_date = [](const Period& cell) {
    return cell.length <= Length::kDay && cell.year != 0 && cell.first != 0 &&
           cell.first == cell.last && cell.hour <= 0;
  };
  if (cells.empty() || !std::ranges::all_of(cells, is_date)) return;
  for (Period& cell : cells)
    cell.weekdays = 1U << (std::chrono::weekday(date_of(cell)).iso_encoding() - 1);
  const Length length = length_of_dates(cells);
  for (Period& cell : cells) {
    cell.hour = -1;
    cell.length = length;
    if (length > Length::kWeek) cell = Period::around(cell.year, cell.month(), length);
    if (length != Length::kWeek) continue;
    const std::chrono::year_month_day last(date_of(cell) + std::chrono::days(6));
    const Period end = Period::of_day(0, static_cast<int>(unsigned{last.month()}),
                                      static_cast<int>(unsigned{last.day()}));
    cell.last = std::max(end.first, cell.first);
    cell.weekdays = 0;
  }
}

std::int64_t order_of(const Period& period) {
  const std::int64_t day = (((period.year * 512LL) + period.first) * 64) + period.week;
  return (((day * 128) + period.weekdays) * 32) + period.hour + 1;
}

std::string text_of(const Period& period) {
  static constexpr auto kDays = std::to_array<std::string_view>(
      {"Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"});
  std::string text;
  if (period.first != 0 && period.length <= Length::kMonth) {
    text = kMonths.at(period.month() - 1);
    text[0] = static_cast<char>(text[0] - 'a' + 'A');
    if (period.length != Length::kMonth)
      text = fmt::format("{}{} {}", period.length == Length::kWeek ? "the week of " : "",
                         period.day(), text);
  } else if (period.first != 0) {
    const bool is_half = period.length == Length::kHalf;
    text = fmt::format("{}{}", is_half ? 'H' : 'Q', 1 + (period.month() / (is_half ? 6 : 3)));
  } else if (period.week != 0) {
    text = fmt::format("week {}", period.week);
  } else if (period.weekdays != 0) {
    text = kDays.at(std::countr_zero(period.weekdays));
  }
  if (period.year != 0) text += " " + std::to_string(period.year);
  if (period.hour >= 0) text += fmt::format(" {:02}:00", period.hour);
  return std::string(trim(text));
}

// Months with no year that run on past December, as November, December, January do, keep that
// order.
void turn_at_new_year(std::vector<std::pair<std::int64_t, std::uint32_t>>& members,
                      std::span<const Period> cells) {
  if (members.size() < 3 || cells.front().year != 0 || cells.front().length != Length::kMonth)
    return;
  auto turned = members;
  std::ranges::rotate(turned, std::ranges::min_element(
                                  turned, {}, [](const auto& member) { return member.second; }));
  if (std::ranges::is_sorted(turned, {}, [](const auto& member) { return member.second; }))
    members = turned;
}

}  // namespace

void Dimension::index_rows() {
  row_starts.assign(size() + 1, 0);
  for (const std::uint32_t member : member_of) ++row_starts[member + 1];
  std::partial_sum(row_starts.begin(), row_starts.end(), row_starts.begin());
  MemberIds next = row_starts;
  rows.resize(member_of.size());
  for (std::uint32_t row = 0; row < member_of.size(); ++row) rows[next[member_of[row]]++] = row;
}

Dimension label_dimension(std::span<const std::string> cells) {
  Dimension dimension;
  std::unordered_map<std::string_view, std::uint32_t> members;
  members.reserve(cells.size());
  for (const std::string& cell : cells) {
    const auto [member, is_new] = members.try_emplace(cell, dimension.size());
    if (is_new) dimension.labels.push_back(cell);
    dimension.member_of.push_back(member->second);
  }
  return dimension;
}

Dimension time_dimension(std::vector<Period> cells) {
  widen_dates(cells);
  std::unordered_map<std::int64_t, std::uint32_t> places;
  for (std::uint32_t row = 0; row < cells.size(); ++row)
    places.try_emplace(order_of(cells[row]), row);
  // Each member's order, and its first row.
  std::vector<std::pair<std::int64_t, std::uint32_t>> members(places.begin(), places.end());
  std::ranges::sort(members);
  turn_at_new_year(members, cells);
  Dimension dimension;
  for (const auto& [order, row] : members) {
    places[order] = static_cast<std::uint32_t>(dimension.size());
    dimension.periods.push_back(cells[row]);
    dimension.labels.push_back(text_of(cells[row]));
  }
  for (const Period& cell : cells) dimension.member_of.push_back(places.at(order_of(cell)));
  return dimension;
}

}  // namespace assay::reports::claims
