#pragma once

#include <cstdint>
#include <map>

#include "measure/curve.h"

namespace assay::measure {

// How often journeys step from one state to the next. The states are the start, the channels from 1
// on, and then the two ends.
class Transitions {
 public:
  static constexpr std::size_t kStart = 0;

  explicit Transitions(std::size_t channels)
      : channels_(channels), counts_((channels + 1) * (channels + 3)) {}

  std::size_t end(bool converts) const { return channels_ + (converts ? 1 : 2); }
  void add(std::size_t from, std::size_t to, double count) {
    counts_.at((from * (channels_ + 3)) + to) += count;
  }

  // For each channel, the part of the chain's chance to convert that is lost if every journey that
  // reaches it ends there.
  Series removal_effects() const;

 private:
  double chance_without(std::size_t channel) const;

  std::size_t channels_;
  Series counts_;
};

inline constexpr std::size_t kMaxShapleyChannels = 20;

struct Outcomes {
  double journeys = 0;
  double conversions = 0;
};

// Exact. A coalition is worth the conversion rate of the journeys that touch no channel outside it,
// or 0 without any. The values add up to the rate of all. The keys have a bit for each channel.
Series shapley_values(const std::map<std::uint32_t, Outcomes>& by_set, std::size_t channels);

}  // namespace assay::measure
