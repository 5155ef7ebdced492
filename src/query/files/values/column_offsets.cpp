#include "query/files/values/column_offsets.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/calendar/calendar.h"
#include "base/time.h"

namespace assay::files {
namespace {

constexpr std::int64_t kStretchSeconds = 64 * kSecondsPerDay;
// Room for every period of some centuries in one zone.
constexpr std::size_t kMostPeriods = 4096;

// One zone for each common rule of summer time, and for each offset that is not whole hours.
constexpr auto kCommonZones = std::to_array<std::string_view>(
    {"America/New_York",  "America/Chicago",     "America/Denver",   "America/Los_Angeles",
     "America/Anchorage", "America/Halifax",     "America/St_Johns", "America/Santiago",
     "America/Sao_Paulo", "America/Mexico_City", "Europe/London",    "Europe/Paris",
     "Europe/Helsinki",   "Africa/Cairo",        "Asia/Jerusalem",   "Asia/Tehran",
     "Asia/Kabul",        "Asia/Kolkata",        "Asia/Kathmandu",   "Asia/Yangon",
     "Australia/Darwin",  "Australia/Adelaide",  "Australia/Sydney", "Pacific/Auckland"});

bool has_offset_at(const Zone& zone, std::int64_t instant, int offset) {
  constexpr std::int64_t kMicroseconds = 1'000'000;
  return zone.from_utc({instant * kMicroseconds}).microseconds ==
         (instant + offset) * kMicroseconds;
}

}  // namespace

void OffsetHistory::add(int offset, std::int64_t instant) {
  const std::pair key(offset, instant / kStretchSeconds);
  const auto key_of = [](const Period& each) { return std::pair(each.offset, each.stretch); };
  const auto found = std::ranges::lower_bound(periods_, key, {}, key_of);
  if (found != periods_.end() && key_of(*found) == key) {
    found->first = std::min(found->first, instant);
    found->last = std::max(found->last, instant);
  } else if (periods_.size() < kMostPeriods) {
    periods_.insert(found, {offset, key.second, instant, instant});
  } else {
    is_irregular_ = true;
  }
}

void OffsetHistory::merge(const OffsetHistory& other) {
  is_irregular_ |= other.is_irregular_;
  for (const Period& period : other.periods_) {
    add(period.offset, period.first);
    add(period.offset, period.last);
  }
}

std::optional<std::string> OffsetHistory::zone() const {
  constexpr int kHour = 3600;
  if (is_irregular_ || periods_.empty()) return std::nullopt;
  const int offset = periods_.front().offset;
  if (offset == periods_.back().offset && offset % kHour == 0) {
    // These names have the opposite sign of the offset.
    const auto fixed =
        Zone::named(offset == 0 ? "UTC" : fmt::format("Etc/GMT{:+}", -offset / kHour));
    return fixed ? std::optional(fixed->name()) : std::nullopt;
  }
  for (const std::string_view name : kCommonZones) {
    const std::optional<Zone> zone = Zone::named(name);
    const auto fits = [&](const Period& each) {
      return has_offset_at(*zone, each.first, each.offset) &&
             has_offset_at(*zone, each.last, each.offset);
    };
    if (zone && std::ranges::all_of(periods_, fits)) return zone->name();
  }
  return std::nullopt;
}

}  // namespace assay::files
