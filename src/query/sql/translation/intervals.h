#pragma once

#include "query/sql/translation/value.h"

namespace assay::sql::translation {

inline constexpr std::int64_t kMicrosecondsPerDay = 86'400'000'000;

// Reads such as "1 year 2 days", "-90 minutes" or "1 day 02:30".
Value interval_constant(std::string_view text);
// As in INTERVAL '3' DAY. `field` is the grammar's mask for it.
Value interval_of_field(std::string_view text, std::int64_t field);

// An interval's months, days and microseconds, each "0" when it is known to have none. Refuses
// `construct` for an interval of which only the length is known.
std::array<std::string, 3> parts_of(const Value& interval, std::string_view construct);

// `sign` is + or -.
Value add_intervals(const Value& left, std::string_view sign, const Value& right);
// `sign` is * or /.
Value scale_interval(const Value& interval, std::string_view sign, const Value& number);

// An interval in microseconds, as extract(epoch ...) counts them.
std::string interval_epoch(const Value& interval);
// An interval as ISO 8601 text.
std::string interval_text(const Value& interval);

}  // namespace assay::sql::translation
