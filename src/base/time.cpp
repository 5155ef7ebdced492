#include "base/time.h"

#include <array>
#include <chrono>
#include <cstdlib>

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

// Gathers a date or time, since appending each piece to a string costs more than making it.
class Pieces {
 public:
  void add_date(std::int64_t days) {
    // The calendar repeats every 400 years, which keeps any day within std::chrono's range.
    constexpr std::int64_t kDaysPerCycle = 146'097;
    const std::int64_t cycles = floor_divide(days, kDaysPerCycle);
    const std::chrono::year_month_day date(
        std::chrono::sys_days(std::chrono::days(days - (cycles * kDaysPerCycle))));
    const std::int64_t year = static_cast<int>(date.year()) + (cycles * 400);
    if (year < 0) add('-');
    if (year > 9999) add('+');
    add_two_or_more(std::abs(year) / 100);
    add_pair(std::abs(year) % 100);
    add('-').add_pair(static_cast<unsigned>(date.month()));
    add('-').add_pair(static_cast<unsigned>(date.day()));
  }

  void add_clock(Seconds since_midnight) {
    add_two_or_more(since_midnight.whole / 3600);
    add(':').add_pair(since_midnight.whole / 60 % 60);
    add(':').add_pair(since_midnight.whole % 60);
    if (since_midnight.nanoseconds == 0) return;
    add('.');
    for (std::uint64_t rest = since_midnight.nanoseconds; rest != 0; rest = rest % 100'000'000 * 10)
      add_digit(rest / 100'000'000);
  }

  Pieces& add(char c) {
    text_[size_++] = c;
    return *this;
  }

  void add_pair(std::uint64_t value) {
    add_digit(value / 10);
    add_digit(value % 10);
  }

  std::string_view text() const { return {text_.data(), size_}; }

 private:
  void add_digit(std::uint64_t digit) { add(static_cast<char>('0' + digit)); }

  void add_two_or_more(std::uint64_t value) {
    if (value < 100) {
      add_pair(value);
    } else {
      size_ = std::to_chars(&text_[size_], text_.end(), value).ptr - text_.data();
    }
  }

  std::size_t size_ = 0;
  std::array<char, 64> text_{};
};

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
  Pieces pieces;
  pieces.add_date(days);
  out += pieces.text();
}

void write_clock(std::string& out, Seconds since_midnight) {
  Pieces pieces;
  pieces.add_clock(since_midnight);
  out += pieces.text();
}

void write_date_time(std::string& out, Seconds since_epoch) {
  const std::int64_t in_day =
      ((since_epoch.whole % kSecondsPerDay) + kSecondsPerDay) % kSecondsPerDay;
  Pieces pieces;
  pieces.add_date(floor_divide(since_epoch.whole, kSecondsPerDay));
  pieces.add('T').add_clock({in_day, since_epoch.nanoseconds});
  out += pieces.text();
}

void write_utc_offset(std::string& out, int seconds) {
  if (seconds == 0) {
    out += 'Z';
    return;
  }
  Pieces pieces;
  pieces.add(seconds < 0 ? '-' : '+').add_pair(std::abs(seconds) / 3600);
  pieces.add(':').add_pair(std::abs(seconds) / 60 % 60);
  out += pieces.text();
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
