#include "base/time.h"

#include <array>
#include <chrono>
#include <cstdlib>
#include <cstring>

#include "base/text.h"

namespace assay {
namespace {

constexpr std::array<std::int64_t, 10> kPowersOfTen = {
    1, 10, 100, 1'000, 10'000, 100'000, 1'000'000, 10'000'000, 100'000'000, 1'000'000'000};

std::int64_t power_of_ten(int power) {
  return kPowersOfTen.at(static_cast<std::size_t>(power));
}

std::int64_t floor_divide(std::int64_t value, std::int64_t divisor) {
  return (value / divisor) - (value % divisor < 0 ? 1 : 0);
}

// Room for any date and time. Appending each piece to a string would cost more than making it.
using Pieces = std::array<char, 64>;
constexpr int kLongestNumber = 20;

// Each of these writes at `at`, and returns the end of what it wrote. A pair is below 100.
char* put_pair(char* at, std::uint32_t value) {
  static constexpr auto kPairs = [] {
    std::array<std::array<char, 2>, 100> pairs{};
    for (std::size_t each = 0; each < pairs.size(); ++each)
      pairs.at(each) = {static_cast<char>('0' + (each / 10)), static_cast<char>('0' + (each % 10))};
    return pairs;
  }();
  std::memcpy(at, kPairs[value].data(), 2);
  return at + 2;
}

char* put_pair(char* at, char separator, std::uint32_t value) {
  *at = separator;
  return put_pair(at + 1, value);
}

char* put_two_or_more(char* at, std::uint64_t value) {
  return value < 100 ? put_pair(at, static_cast<std::uint32_t>(value))
                     : std::to_chars(at, at + kLongestNumber, value).ptr;
}

char* put_date(char* at, std::int64_t days) {
  // The calendar repeats every 400 years, which keeps any day within std::chrono's range.
  constexpr std::int64_t kDaysPerCycle = 146'097;
  const std::int64_t cycles =
      std::abs(days) < kDaysPerCycle ? 0 : floor_divide(days, kDaysPerCycle);
  const std::chrono::year_month_day date(
      std::chrono::sys_days(std::chrono::days(days - (cycles * kDaysPerCycle))));
  const std::int64_t year = static_cast<int>(date.year()) + (cycles * 400);
  if (year < 0) *at++ = '-';
  if (year > 9999) *at++ = '+';
  const std::uint64_t digits = std::abs(year);
  at = put_pair(put_two_or_more(at, digits / 100), static_cast<std::uint32_t>(digits % 100));
  at = put_pair(at, '-', static_cast<unsigned>(date.month()));
  return put_pair(at, '-', static_cast<unsigned>(date.day()));
}

char* put_clock(char* at, Seconds since_midnight) {
  const std::uint64_t whole = since_midnight.whole;
  const auto in_hour = static_cast<std::uint32_t>(whole % 3600);
  at = put_two_or_more(at, whole / 3600);
  at = put_pair(put_pair(at, ':', in_hour / 60), ':', in_hour % 60);
  if (since_midnight.nanoseconds == 0) return at;
  *at++ = '.';
  for (std::uint32_t rest = since_midnight.nanoseconds; rest != 0; rest = rest % 100'000'000 * 10)
    *at++ = static_cast<char>('0' + (rest / 100'000'000));
  return at;
}

std::optional<int> consume_sixtieths(std::string_view& text) {
  const std::string_view digits = consume_digits(text);
  const auto value = parse_number<int>(digits);
  return digits.size() == 2 && value < 60 ? value : std::nullopt;
}

std::optional<int> parse_utc_offset(std::string_view text) {
  if (is_one_of(text, {"Z", "z", "UTC", "GMT"})) return 0;
  const bool west = consume(text, "-");
  if ((!west && !consume(text, "+")) || text.size() < 2 || !is_digit(text.front())) {
    return std::nullopt;
  }
  const auto hours = parse_number<int>(text.substr(0, 2));
  text.remove_prefix(2);
  std::optional<int> minutes = 0;
  if (consume(text, ":") || !text.empty()) minutes = consume_sixtieths(text);
  if (!hours || *hours > 15 || !minutes || !text.empty()) return std::nullopt;
  return ((*hours * 3600) + (*minutes * 60)) * (west ? -1 : 1);
}

}  // namespace

std::int64_t unix_milliseconds() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::milliseconds>(now).count();
}

std::optional<std::int64_t> days_from_civil(int year, int month, int day) {
  if (year < 0 || year > 9999 || month < 1 || month > 12 || day < 1 || day > 31) {
    return std::nullopt;
  }
  const std::chrono::year_month_day date = std::chrono::year(year) / month / day;
  if (!date.ok()) return std::nullopt;
  return std::chrono::sys_days(date).time_since_epoch().count();
}

Seconds Seconds::from_ticks(std::int64_t ticks, int scale) {
  if (scale == 0) return {ticks, 0};  // The usual case, and division is slow.
  const std::int64_t unit = power_of_ten(scale);
  const std::int64_t fraction = ((ticks % unit) + unit) % unit;
  return {floor_divide(ticks, unit),
          static_cast<std::uint32_t>(fraction * power_of_ten(9 - scale))};
}

std::int64_t Seconds::ticks(int scale) const {
  return (whole * power_of_ten(scale)) + (nanoseconds / power_of_ten(9 - scale));
}

int Seconds::scale() const {
  int digits = 0;
  while (nanoseconds % power_of_ten(9 - digits) != 0) ++digits;
  return digits;
}

void write_date(std::string& out, std::int64_t days) {
  Pieces text;
  out.append(text.data(), put_date(text.data(), days) - text.data());
}

void write_clock(std::string& out, Seconds since_midnight) {
  Pieces text;
  out.append(text.data(), put_clock(text.data(), since_midnight) - text.data());
}

void write_date_time(std::string& out, Seconds since_epoch) {
  const std::int64_t in_day = since_epoch.whole % kSecondsPerDay;
  Pieces text;
  char* end = put_date(text.data(), floor_divide(since_epoch.whole, kSecondsPerDay));
  *end = 'T';
  end =
      put_clock(end + 1, {in_day < 0 ? in_day + kSecondsPerDay : in_day, since_epoch.nanoseconds});
  out.append(text.data(), end - text.data());
}

void write_utc_offset(std::string& out, int seconds) {
  if (seconds == 0) {
    out += 'Z';
    return;
  }
  const std::uint32_t minutes = std::abs(seconds) / 60;
  Pieces text;
  text.front() = seconds < 0 ? '-' : '+';
  char* hours_end = put_two_or_more(&text[1], minutes / 60);
  out.append(text.data(), put_pair(hours_end, ':', minutes % 60) - text.data());
}

std::string format_instant(std::int64_t unix_milliseconds) {
  std::string out;
  write_date_time(out, Seconds::from_ticks(unix_milliseconds, 3));
  return out + 'Z';
}

std::optional<TimeOfDay> parse_time_of_day(std::string_view text) {
  auto hour = parse_number<int>(consume_digits(text));
  if (!hour || *hour > 23 || !consume(text, ":")) return std::nullopt;
  const auto minute = consume_sixtieths(text);
  std::optional<int> second = 0;
  TimeOfDay time;
  if (consume(text, ":")) {
    second = consume_sixtieths(text);
    if (consume(text, ".")) {
      const std::string_view digits = consume_digits(text);
      const auto fraction = parse_number<std::int64_t>(digits);
      if (!fraction || digits.size() > 9) return std::nullopt;
      time.since_midnight = Seconds::from_ticks(*fraction, static_cast<int>(digits.size()));
    }
  }
  if (!minute || !second) return std::nullopt;

  text = trim(text);
  const bool afternoon = consume(text, "PM") || consume(text, "pm");
  if (afternoon || consume(text, "AM") || consume(text, "am")) {
    if (*hour < 1 || *hour > 12) return std::nullopt;
    hour = (*hour % 12) + (afternoon ? 12 : 0);
    text = trim(text);
  }
  time.since_midnight.whole = (*hour * 3600) + (*minute * 60) + *second;
  if (text.empty()) return time;
  time.utc_offset = parse_utc_offset(text);
  return time.utc_offset ? std::optional(time) : std::nullopt;
}

}  // namespace assay
