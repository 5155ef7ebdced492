#pragma once

#include "base/calendar/calendar.h"

// Dates as callers write them.
namespace assay {

// The zone that dates are read in, and the instant that "today" is counted from.
struct Clock {
  Zone zone;
  Moment utc_now;

  static Clock now_in(Zone zone);
};

// A date, a month, or a time, in ISO 8601: all that its last digit covers. A time without a
// fraction covers its first millisecond. One with an offset is moved to `zone`.
std::optional<Span> parse_date(std::string_view text, const Zone& zone);

// What parse_date() reads, or a period such as "yesterday", "last 7 days", "this quarter" and "from
// 2 weeks ago to now".
std::optional<Span> parse_period(std::string_view text, const Clock& clock);

inline constexpr std::string_view kPeriodForms =
    "Write 2024-01-31, 2024-01-31T09:30:00, today, yesterday, this month, last quarter, last 7 "
    "days "
    "or from 2 weeks ago to now.";

}  // namespace assay
