#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace assay {

enum class Grain : std::uint8_t {
  kNanosecond,
  kMicrosecond,
  kMillisecond,
  kSecond,
  kMinute,
  kHour,
  kDay,
  kWeek,
  kMonth,
  kQuarter,
  kYear,
};

std::string_view name_of(Grain grain);
// The grain of that name, in any letter case, singular or plural.
std::optional<Grain> grain_named(std::string_view name);
std::vector<std::string> grain_names(Grain finest);

// A length of time: months, and the rest, since a month has no fixed length. Nothing is finer than
// a microsecond.
struct Interval {
  std::int64_t months = 0;
  std::int64_t microseconds = 0;

  static Interval of(Grain grain, std::int64_t count = 1);
  // Reads an interval such as "7 days" or "1 month -2 hours".
  static std::optional<Interval> parse(std::string_view text);

  bool is_zero() const { return months == 0 && microseconds == 0; }
  // Whether the interval leads from the start of one period of `grain` to the start of another.
  bool is_whole(Grain grain) const;
  Interval operator-() const { return {-months, -microseconds}; }
  bool operator==(const Interval&) const = default;
};

// A reading of a wall clock, in microseconds since 1970. Weeks start on Monday.
struct Moment {
  std::int64_t microseconds = 0;

  Moment start_of(Grain grain) const;
  // A day that the month lacks becomes its last, as in SQL.
  Moment operator+(Interval interval) const;
  Moment start_of_next(Grain grain) const { return start_of(grain) + Interval::of(grain); }
  // Months since the start of year 0.
  std::int64_t months() const;
  // "2024-01-31 09:30:00", with a fraction if it has one.
  std::string text() const;
  auto operator<=>(const Moment&) const = default;
};

// From `start` up to, but without, `end`. A side that is missing is open.
struct Span {
  std::optional<Moment> start;
  std::optional<Moment> end;

  bool is_open() const { return !start && !end; }
};

class Zone {
 public:
  Zone() = default;
  // The zone UTC, or one with an IANA name such as Europe/Paris. Otherwise nothing.
  static std::optional<Zone> named(std::string_view name);

  const std::string& name() const { return name_; }
  Moment from_utc(Moment utc) const;
  // The first instant at which the zone's clocks show `local` or later.
  Moment to_utc(Moment local) const;

 private:
  std::string name_ = "UTC";
};

}  // namespace assay
