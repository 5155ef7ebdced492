#include "measure/credit.h"

#include <Eigen/LU>
#include <bit>
#include <numeric>

namespace assay::measure {

double Transitions::chance_without(std::size_t channel) const {
  const auto size = static_cast<Eigen::Index>(channels_ + 1);
  Eigen::MatrixXd system = Eigen::MatrixXd::Identity(size, size);
  Eigen::VectorXd direct = Eigen::VectorXd::Zero(size);
  for (Eigen::Index from = 0; from < size; ++from) {
    const auto row = std::span(counts_).subspan(from * (channels_ + 3), channels_ + 3);
    const double total = std::reduce(row.begin(), row.end());
    if (total == 0 || (channel != kStart && static_cast<std::size_t>(from) == channel)) continue;
    for (Eigen::Index to = 0; to < size; ++to) system(from, to) -= row[to] / total;
    direct[from] = row[end(/*converts=*/true)] / total;
  }
  const Eigen::VectorXd chances = system.partialPivLu().solve(direct);
  return chances[kStart];
}

Series Transitions::removal_effects() const {
  const double whole = chance_without(kStart);
  Series effects;
  for (std::size_t channel = 1; channel <= channels_; ++channel)
    effects.push_back(whole > 0 ? std::max(1 - (chance_without(channel) / whole), 0.0) : 0);
  return effects;
}

Series shapley_values(const std::map<std::uint32_t, Outcomes>& by_set, std::size_t channels) {
  std::vector<Outcomes> within(std::size_t{1} << channels);
  for (const auto& [set, outcomes] : by_set) within.at(set) = outcomes;
  for (std::size_t bit = 1; bit < within.size(); bit <<= 1U) {
    for (std::size_t set = bit; set < within.size(); set = (set + 1) | bit) {
      within[set].journeys += within[set ^ bit].journeys;
      within[set].conversions += within[set ^ bit].conversions;
    }
  }
  const auto worth = [&](std::size_t set) {
    return within[set].journeys > 0 ? within[set].conversions / within[set].journeys : 0;
  };
  // The chance that exactly one given set of this size comes before a channel, in a random order.
  Series weights = {1 / static_cast<double>(channels)};
  for (std::size_t size = 1; size < channels; ++size)
    weights.push_back(weights.back() * static_cast<double>(size) /
                      static_cast<double>(channels - size));
  Series values(channels);
  for (std::size_t channel = 0; channel < channels; ++channel) {
    const std::size_t bit = std::size_t{1} << channel;
    for (std::size_t set = bit; set < within.size(); set = (set + 1) | bit)
      values[channel] += weights[std::popcount(set) - 1] * (worth(set) - worth(set ^ bit));
  }
  return values;
}

}  // namespace assay::measure
