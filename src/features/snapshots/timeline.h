#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

// Stored times, read so that a clock that was wrong for a while does no lasting harm. All are Unix
// milliseconds.
namespace assay::snapshots {

inline constexpr std::int64_t kMinute = 60'000;
// Replicas' clocks may differ by this much.
inline constexpr std::int64_t kClockSkew = kMinute;

// Whether `time` can only have come from a clock that was ahead.
constexpr bool is_ahead(std::int64_t time, std::int64_t now) {
  return time > now + kClockSkew;
}

// A wait that began in the future counts as over: it might otherwise last for years.
constexpr bool has_passed(std::int64_t period, std::int64_t since, std::int64_t now) {
  return now - since >= period || is_ahead(since, now);
}

// The time for a record that follows one of `previous`: now, or just after it if that is about now.
std::int64_t time_after(std::int64_t previous);

// Which of a series of records was the newest at `instant`, if any. `times` are in the order in
// which the records were made. Throws NOT_FOUND where a wrong time leaves that open; `what` is such
// as "snapshot of the cube orders".
std::optional<std::size_t> newest_at(std::span<const std::int64_t> times, std::int64_t instant,
                                     std::int64_t now, std::string_view what);

}  // namespace assay::snapshots
