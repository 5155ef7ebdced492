#include "base/calendar/instant.h"

#include <fmt/core.h>

#include "base/calendar/dates.h"
#include "base/error.h"
#include "base/text.h"
#include "base/time.h"

namespace assay {

std::optional<std::int64_t> read_instant(const char* argument, std::string_view text) {
  if (trim(text).empty()) return std::nullopt;
  const auto span = parse_date(trim(text), {});
  if (span && span->start) return span->start->microseconds / 1000;
  throw Error(ErrorCode::kInvalidArgument,
              fmt::format("{} must be an ISO 8601 instant, not {}.", argument, abbreviate(text)),
              "Write it like 2025-06-10T03:15:00Z.")
      .about(argument);
}

json::Value instant_or_null(std::optional<std::int64_t> unix_milliseconds) {
  const std::int64_t time = unix_milliseconds.value_or(0);
  return json::string_or_null(time == 0 ? "" : format_instant(time));
}

}  // namespace assay
