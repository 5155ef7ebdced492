#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace assay {

inline constexpr std::int64_t kSecondsPerDay = 86400;

std::int64_t unix_milliseconds();

// Days since 1970-01-01, or nothing for a date that the calendar lacks.
std::optional<std::int64_t> days_from_civil(int year, int month, int day);

// A count of 10^-scale seconds, as whole seconds (rounded down) and nanoseconds.
struct Seconds {
  std::int64_t whole = 0;
  std::uint32_t nanoseconds = 0;

  static Seconds from_ticks(std::int64_t ticks, int scale);
  std::int64_t ticks(int scale) const;
  // The least scale that holds the fraction.
  int scale() const;
};

// Each write_ function appends ISO 8601 to `out`. A fraction loses its trailing zeros.
void write_date(std::string& out, std::int64_t days);
void write_clock(std::string& out, Seconds since_midnight);
void write_date_time(std::string& out, Seconds since_epoch);
// "Z", or such as "+09:00". `seconds` must be whole minutes.
void write_utc_offset(std::string& out, int seconds);

// An instant in UTC, such as "2025-06-10T03:15:00.25Z".
std::string format_instant(std::int64_t unix_milliseconds);

struct TimeOfDay {
  Seconds since_midnight;
  std::optional<int> utc_offset;  // Seconds east, when the text names a zone.
};

// Reads all of "14:30", "2:30:05.25 PM" or "14:30:05+02:00". The zone may be Z, UTC or GMT.
std::optional<TimeOfDay> parse_time_of_day(std::string_view text);

}  // namespace assay
