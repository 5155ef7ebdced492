#include "query/files/date_spelling.h"

#include <array>

#include "base/months.h"
#include "base/text.h"

namespace assay::files {
namespace {

using Parts = std::array<std::string_view, 3>;

std::optional<int> month_named(std::string_view name) {
  for (std::size_t i = 0; name.size() >= 3 && i < kMonths.size(); ++i) {
    if (equals_ignoring_case(kMonths[i].substr(0, name.size()), name))
      return static_cast<int>(i) + 1;
  }
  return std::nullopt;
}

// Digits, or a month's name.
std::string_view consume_part(std::string_view& text) {
  if (text.empty() || !is_letter(text.front())) return consume_digits(text);
  const std::string_view word(text.begin(), std::ranges::find_if_not(text, is_letter));
  text.remove_prefix(word.size());
  return month_named(word) ? word : std::string_view();
}

// Takes three parts off `text`. All-digit dates use one separator twice, and never a space.
std::optional<Parts> consume_parts(std::string_view& text) {
  Parts parts;
  std::array<std::string_view, 2> gaps;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    parts[i] = consume_part(text);
    if (parts[i].empty()) return std::nullopt;
    if (i == gaps.size()) break;
    gaps[i] = text.substr(0, std::min<std::size_t>(text.find_first_not_of("-/., "), 2));
    text.remove_prefix(gaps[i].size());
  }
  const bool has_name = is_letter(parts[0].front()) || is_letter(parts[1].front());
  if (!has_name && (gaps[0] != gaps[1] || !is_one_of(gaps[0], {"-", "/", "."})))
    return std::nullopt;
  return parts;
}

std::optional<std::int64_t> days_of(Parts parts, DateOrder order) {
  const bool year_first = parts[0].size() == 4 && is_digit(parts[0].front());
  const bool month_first = is_letter(parts[0].front()) ||
                           (order == DateOrder::kMonthFirst && is_digit(parts[1].front()));
  if (year_first) {
    std::swap(parts[0], parts[2]);
  } else if (month_first) {
    std::swap(parts[0], parts[1]);
  }
  const auto& [day_text, month_text, year_text] = parts;
  const auto day = parse_number<int>(day_text);
  const auto month =
      month_text.size() > 2 ? month_named(month_text) : parse_number<int>(month_text);
  const auto year = parse_number<int>(year_text);
  if (!day || !month || !year || year_text.size() != 4 || day_text.size() > 2) return std::nullopt;
  return days_from_civil(*year, *month, *day);
}

}  // namespace

std::optional<SpelledDate> read_date(std::string_view text, DateOrder order) {
  const std::optional<Parts> parts = consume_parts(text);
  const auto days = parts ? days_of(*parts, order) : std::nullopt;
  if (!days) return std::nullopt;
  SpelledDate date{.since_epoch = {*days * kSecondsPerDay}};
  if (text.empty()) return date;
  if (!consume(text, "T") && !consume(text, ", ") && !consume(text, " ")) return std::nullopt;
  const std::optional<TimeOfDay> time = parse_time_of_day(text);
  if (!time) return std::nullopt;
  date.since_epoch.whole += time->since_midnight.whole - time->utc_offset.value_or(0);
  date.since_epoch.nanoseconds = time->since_midnight.nanoseconds;
  date.has_time = true;
  date.is_zoned = time->utc_offset.has_value();
  return date;
}

bool has_date_shape(std::string_view text) {
  const std::optional<Parts> parts = consume_parts(text);
  if (!parts || (!text.empty() && !contains(std::string_view(" T,"), text.front()))) return false;
  const auto& [first, second, third] = *parts;
  const auto is_short = [](std::string_view part) {
    return part.size() <= 2 || is_letter(part.front());
  };
  return is_short(second) && ((first.size() == 4 && is_short(third)) ||
                              (is_short(first) && (third.size() == 2 || third.size() == 4)));
}

}  // namespace assay::files
