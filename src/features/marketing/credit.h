#pragma once

#include <cstdint>
#include <map>

#include "features/marketing/curve.h"

namespace assay::marketing {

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
  double value = 0;
};

// Shares out the `outcome` of each set of channels by the exact Shapley values of a game among that
// set alone. A coalition is worth the conversion rate of the journeys with just its channels; or,
// without any, of those with no channel outside it. A negative value counts as none. The keys have
// a bit for each channel.
Series shapley_credit(const std::map<std::uint32_t, Outcomes>& by_set, std::size_t channels,
                      double Outcomes::* outcome);

}  // namespace assay::marketing
