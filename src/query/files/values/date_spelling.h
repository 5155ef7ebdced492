#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/time.h"
#include "query/files/table_options.h"

namespace assay::files {

// By every convention, the years 00 to 29 start with 20, and the years 69 to 99 with 19.
inline constexpr int kLastSureShortYear = 2029;
inline constexpr int kLastPossibleShortYear = 2068;

struct SpelledDate {
  Seconds since_epoch;            // In UTC when it has an offset; else the clock's reading.
  std::optional<int> utc_offset;  // Seconds east.
  bool has_time = false;
  int year = 0;
  bool has_short_year = false;
  char separator = 0;  // Set where the order of day and month matters, as in 03/04/2024.
};

// Reads 2024-01-31, 2024/1/31, 31.01.2024, 1/31/24, 31 Jan 2024 and January 31, 2024, each with an
// optional time and zone. A year of two digits is the latest one up to `last_short_year`.
std::optional<SpelledDate> read_date(std::string_view text, DateOrder order,
                                     int last_short_year = kLastSureShortYear);

// Reads 2024-01-31 and 2024-01-31T14:30:00, with any ending, as read_date() does, but sooner.
std::optional<SpelledDate> read_iso_date(std::string_view text);

// Reads 20240131, which is a date only to someone who says so.
std::optional<SpelledDate> read_compact_date(std::string_view text);

// Reads 45678 and 45678.75, a spreadsheet's count of days, from 1970 to 2064. Smaller numbers may
// count from 1970 or from 1960.
std::optional<SpelledDate> read_serial_date(std::string_view text);

// Such as 31/01/24 or 2024-02-30: meant as a date, whether or not it can be read as one.
bool has_date_shape(std::string_view text);

}  // namespace assay::files
