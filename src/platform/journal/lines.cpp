#include "platform/journal/lines.h"

#include "base/error.h"
#include "base/text.h"
#include "base/time.h"

namespace assay::journal {

json::Value entry_of(std::string_view line) {
  try {
    return json::parse(line);
  } catch (const Error&) {
    return nullptr;
  }
}

std::optional<std::int64_t> time_of(const json::Value& entry) {
  return read_instant(json::text_of(json::member(entry, "timestamp")), /*is_end=*/false);
}

std::optional<std::int64_t> read_instant(std::string_view text, bool is_end) {
  constexpr std::int64_t kDay = kSecondsPerDay * 1000;
  constexpr std::size_t kDateLength = 10;
  if (text.size() < kDateLength || text[4] != '-' || text[7] != '-') return std::nullopt;
  const auto part = [&](std::size_t at, std::size_t size) {
    return parse_number<int>(text.substr(at, size)).value_or(0);
  };
  const auto day = days_from_civil(part(0, 4), part(5, 2), part(8, 2));
  if (!day) return std::nullopt;
  if (text.size() == kDateLength) return (*day * kDay) + (is_end ? kDay - 1 : 0);
  const auto time = parse_time_of_day(text.substr(kDateLength + 1));
  if (!time) return std::nullopt;
  return (*day * kDay) + time->since_midnight.ticks(3) - (time->utc_offset.value_or(0) * 1000LL);
}

}  // namespace assay::journal
