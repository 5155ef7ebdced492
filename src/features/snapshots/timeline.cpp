#include "features/snapshots/timeline.h"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "base/error.h"
#include "base/time.h"

namespace assay::snapshots {
namespace {

constexpr std::size_t kNone = SIZE_MAX;

// The most times that are in order and not in the future (a longest increasing subsequence). The
// others came from a clock that was ahead or behind.
std::vector<bool> credible(std::span<const std::int64_t> times, std::int64_t now) {
  std::vector<std::size_t> ends;  // The last position of the best series of each length.
  std::vector<std::size_t> before(times.size(), kNone);
  for (std::size_t at = 0; at < times.size(); ++at) {
    if (is_ahead(times[at], now)) continue;
    const auto place =
        std::ranges::upper_bound(ends, times[at], {}, [&](std::size_t end) { return times[end]; });
    if (place != ends.begin()) before[at] = *std::prev(place);
    (place == ends.end() ? ends.emplace_back() : *place) = at;
  }
  std::vector<bool> is_credible(times.size());
  for (std::size_t at = ends.empty() ? kNone : ends.back(); at != kNone; at = before[at])
    is_credible[at] = true;
  return is_credible;
}

}  // namespace

std::int64_t time_after(std::int64_t previous) {
  const std::int64_t now = unix_milliseconds();
  return is_ahead(previous, now) || previous < now ? now : previous + 1;
}

std::optional<std::size_t> newest_at(std::span<const std::int64_t> times, std::int64_t instant,
                                     std::int64_t now, std::string_view what) {
  if (times.empty()) return std::nullopt;
  if (instant >= now) return times.size() - 1;
  const std::vector<bool> is_credible = credible(times, now);
  std::size_t next = times.size();
  while (next > 0 && (!is_credible[next - 1] || times[next - 1] > instant)) --next;
  if (next < times.size() && !is_credible[next]) {
    throw Error(ErrorCode::kNotFound,
                fmt::format("A {} was made under a wrong clock, which said {}, so it is not known "
                            "which one was in service at {}.",
                            what, format_instant(times[next]), format_instant(instant)),
                "Give an instant that is well before or after it was made, or none.")
        .about("as_of");
  }
  return next == 0 ? std::nullopt : std::optional(next - 1);
}

}  // namespace assay::snapshots
