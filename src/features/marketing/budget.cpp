#include "features/marketing/budget.h"

#include <algorithm>
#include <cmath>

namespace assay::marketing {
namespace {

constexpr std::size_t kSteps = 600;

// The best split of what is above the lower bounds, in whole steps, by dynamic programming.
Series on_grid(std::span<const Channel> channels, double step) {
  Series best(kSteps + 1);
  std::vector<std::vector<std::size_t>> taken;
  for (const Channel& channel : channels) {
    Series gains;
    for (double more = 0;
         gains.size() <= kSteps && (gains.empty() || channel.least + more - step < channel.most);
         more += step)
      gains.push_back(channel.response(std::min(channel.least + more, channel.most)));
    Series next(kSteps + 1, -HUGE_VAL);
    std::vector<std::size_t>& own = taken.emplace_back(kSteps + 1);
    for (std::size_t used = 0; used <= kSteps; ++used) {
      for (std::size_t steps = 0; steps <= used && steps < gains.size(); ++steps) {
        if (best[used - steps] + gains[steps] <= next[used]) continue;
        next[used] = best[used - steps] + gains[steps];
        own[used] = steps;
      }
    }
    best = std::move(next);
  }
  Series spends(channels.size());
  for (std::size_t at = channels.size(), left = kSteps; at-- > 0; left -= taken[at][left])
    spends[at] = std::min(channels[at].least + (static_cast<double>(taken[at][left]) * step),
                          channels[at].most);
  return spends;
}

// Returns whether moving up to `step` between some two gained anything.
bool exchange(std::span<const Channel> channels, double step, Series& spends) {
  bool has_gained = false;
  for (std::size_t from = 0; from < spends.size(); ++from) {
    for (std::size_t to = 0; to < spends.size(); ++to) {
      const double moved =
          std::min({step, spends[from] - channels[from].least, channels[to].most - spends[to]});
      if (from == to || moved <= 0) continue;
      const double before =
          channels[from].response(spends[from]) + channels[to].response(spends[to]);
      if (channels[from].response(spends[from] - moved) +
              channels[to].response(spends[to] + moved) <=
          before * (1 + 1e-14))
        continue;
      spends[from] -= moved;
      spends[to] += moved;
      has_gained = true;
    }
  }
  return has_gained;
}

}  // namespace

Series allocate(std::span<const Channel> channels, double total) {
  double free = total;
  for (const Channel& channel : channels) free -= channel.least;
  const double step = std::max(free, 0.0) / kSteps;
  Series spends = on_grid(channels, step);
  // The grid leaves a little, and more where spending it gains nothing.
  double left = total;
  for (const double spend : spends) left -= spend;
  for (std::size_t at = 0; at < spends.size(); ++at) {
    const double more = std::clamp(left, 0.0, channels[at].most - spends[at]);
    spends[at] += more;
    left -= more;
  }
  constexpr int kHalvings = 24;
  for (int halving = 0; halving < kHalvings; ++halving) {
    for (std::size_t round = 0;
         round < kSteps && exchange(channels, std::ldexp(step, -halving), spends); ++round) {
    }
  }
  return spends;
}

}  // namespace assay::marketing
