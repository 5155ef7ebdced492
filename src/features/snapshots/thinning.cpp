#include "features/snapshots/thinning.h"

#include <cmath>
#include <ranges>

#include "base/time.h"

namespace assay::snapshots {
namespace {

constexpr std::int64_t kDay = kSecondsPerDay * 1000;
// A longer gap between two snapshots is taken for a jump of the clock.
constexpr std::int64_t kLongestTrueGap = 183 * kDay;
// A clock that has jumped is believed once it has kept its new time for this long.
constexpr std::int64_t kTimeToTrustClock = 7 * kDay;

}  // namespace

std::int64_t time_for_ages(std::span<const Snapshot> kept, std::int64_t now) {
  for (std::size_t at = 0; at + 1 < kept.size() && now - kept[at].taken_at < kTimeToTrustClock;
       ++at) {
    if (kept[at].taken_at - kept[at + 1].taken_at > kLongestTrueGap)
      return std::min(now, kept[at + 1].taken_at);
  }
  return now;
}

std::size_t least_missed(std::span<const Snapshot> kept, std::int64_t now) {
  const auto loss = [&](std::size_t at) {
    // An as_of that is a date means midnight in UTC, so the snapshot in service then goes last.
    const bool serves_a_date = (kept[at].taken_at - 1) / kDay != (kept[at - 1].taken_at - 1) / kDay;
    const auto gap = static_cast<double>(std::abs(kept[at - 1].taken_at - kept[at + 1].taken_at));
    // The gaps grow with age, slowly.
    const auto age = static_cast<double>(std::abs(now - kept[at].taken_at) + 1);
    return std::pair(serves_a_date, gap / std::sqrt(age));
  };
  return std::ranges::min(std::views::iota(std::size_t{2}, kept.size() - 1), {}, loss);
}

}  // namespace assay::snapshots
