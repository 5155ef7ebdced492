#include "query/files/values/date_spelling.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>

#include "base/months.h"
#include "base/text.h"
#include "query/files/values/number_spelling.h"

namespace assay::files {
namespace {

using DateParts = std::array<std::string_view, 3>;

std::optional<int> month_named(std::string_view name) {
  for (std::size_t i = 0; name.size() >= 3 && i < kMonths.size(); ++i) {
    // The first letter rules most words out.
    if ((name.front() | ('a' - 'A')) == kMonths[i].front() &&
        equals_ignoring_case(kMonths[i].substr(0, name.size()), name))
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
std::optional<DateParts> consume_parts(std::string_view& text) {
  DateParts parts;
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

std::optional<SpelledDate> midnight_of(int year, int month, int day) {
  const auto days = year > 0 ? days_from_civil(year, month, day) : std::nullopt;
  if (!days) return std::nullopt;
  return SpelledDate{.since_epoch = {*days * kSecondsPerDay}, .year = year};
}

std::optional<SpelledDate> date_of(DateParts parts, DateOrder order, int last_short_year) {
  const bool year_first = parts[0].size() == 4 && is_digit(parts[0].front());
  const bool has_name = is_letter(parts[0].front()) || is_letter(parts[1].front());
  const char separator = year_first || has_name ? '\0' : *(parts[1].data() - 1);
  const bool month_first =
      is_letter(parts[0].front()) || (order == DateOrder::kMonthFirst && !has_name);
  if (year_first) {
    std::swap(parts[0], parts[2]);
  } else if (month_first) {
    std::swap(parts[0], parts[1]);
  }
  const auto& [day_text, month_text, year_text] = parts;
  const auto day = parse_number<int>(day_text);
  const auto month =
      month_text.size() > 2 ? month_named(month_text) : parse_number<int>(month_text);
  auto year = parse_number<int>(year_text);
  const bool is_short = year_text.size() == 2;
  if (!day || !month || !year || (year_text.size() != 4 && !is_short) || day_text.size() > 2)
    return std::nullopt;
  if (is_short) *year += *year + 2000 <= last_short_year ? 2000 : 1900;
  std::optional<SpelledDate> date = midnight_of(*year, *month, *day);
  if (!date) return std::nullopt;
  date->has_short_year = is_short;
  date->separator = separator;
  return date;
}

// The number that `count` digits spell, or -1.
int digits_at(std::string_view text, std::size_t start, std::size_t count) {
  int number = 0;
  for (std::size_t at = start; at < start + count; ++at) {
    if (!is_digit(text[at])) return -1;
    number = (number * 10) + (text[at] - '0');
  }
  return number;
}

// Reads all of 14:30:00 or 14:30:00Z, which most times are.
std::optional<TimeOfDay> read_plain_time(std::string_view text) {
  const bool is_utc = text.size() == 9 && text.back() == 'Z';
  if ((text.size() != 8 && !is_utc) || text[2] != ':' || text[5] != ':') return std::nullopt;
  const int hour = digits_at(text, 0, 2);
  const int minute = digits_at(text, 3, 2);
  const int second = digits_at(text, 6, 2);
  if (std::min({hour, minute, second}) < 0 || hour > 23 || minute > 59 || second > 59)
    return std::nullopt;
  return TimeOfDay{{(hour * 3600) + (minute * 60) + second},
                   is_utc ? std::optional(0) : std::nullopt};
}

// `rest` is what follows the date.
std::optional<SpelledDate> with_time(std::optional<SpelledDate> date, std::string_view rest) {
  if (!date || rest.empty()) return date;
  if (!consume(rest, "T") && !consume(rest, ", ") && !consume(rest, " ")) return std::nullopt;
  std::optional<TimeOfDay> time = read_plain_time(rest);
  if (!time) time = parse_time_of_day(rest);
  if (!time) return std::nullopt;
  date->since_epoch.whole += time->since_midnight.whole - time->utc_offset.value_or(0);
  date->since_epoch.nanoseconds = time->since_midnight.nanoseconds;
  date->has_time = true;
  date->utc_offset = time->utc_offset;
  return date;
}

}  // namespace

std::optional<SpelledDate> read_date(std::string_view text, DateOrder order, int last_short_year) {
  const std::optional<DateParts> parts = consume_parts(text);
  return parts ? with_time(date_of(*parts, order, last_short_year), text) : std::nullopt;
}

std::optional<SpelledDate> read_iso_date(std::string_view text) {
  if (text.size() < 10 || text[4] != '-' || text[7] != '-') return std::nullopt;
  const int year = digits_at(text, 0, 4);
  const int month = digits_at(text, 5, 2);
  const int day = digits_at(text, 8, 2);
  if (text.size() == 10) return midnight_of(year, month, day);
  return with_time(midnight_of(year, month, day), text.substr(10));
}

std::optional<SpelledDate> read_compact_date(std::string_view text) {
  if (text.size() != 8) return std::nullopt;
  return midnight_of(digits_at(text, 0, 4), digits_at(text, 4, 2), digits_at(text, 6, 2));
}

std::optional<SpelledDate> read_serial_date(std::string_view text) {
  constexpr double kUnixSerial = 25'569;
  constexpr double kLastSerial = 60'000;
  std::string digits(text);
  std::ranges::replace_if(digits, [](char c) { return c == ',' || c == kCellDecimalMark; }, '.');
  if (std::min(digits.find('.'), digits.size()) != 5 || !is_digit(text.front()))
    return std::nullopt;
  const std::optional<double> serial = parse_number<double>(digits);
  if (!serial || *serial < kUnixSerial || *serial > kLastSerial) return std::nullopt;
  const std::int64_t seconds = std::llround((*serial - kUnixSerial) * kSecondsPerDay);
  const std::chrono::year_month_day day(
      std::chrono::sys_days(std::chrono::days(seconds / kSecondsPerDay)));
  return SpelledDate{.since_epoch = {seconds},
                     .has_time = seconds % kSecondsPerDay != 0,
                     .year = static_cast<int>(day.year())};
}

bool has_date_shape(std::string_view text) {
  const std::optional<DateParts> parts = consume_parts(text);
  if (!parts || (!text.empty() && !contains(std::string_view(" T,"), text.front()))) return false;
  const auto& [first, second, third] = *parts;
  const auto is_short = [](std::string_view part) {
    return part.size() <= 2 || is_letter(part.front());
  };
  return is_short(second) && ((first.size() == 4 && is_short(third)) ||
                              (is_short(first) && (third.size() == 2 || third.size() == 4)));
}

}  // namespace assay::files
