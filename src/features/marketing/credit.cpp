#include "features/marketing/credit.h"

#include <Eigen/LU>
#include <bit>
#include <numeric>

namespace assay::marketing {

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

Series shapley_credit(const std::map<std::uint32_t, Outcomes>& by_set, std::size_t channels,
                      double Outcomes::* outcome) {
  std::vector<Outcomes> within(std::size_t{1} << channels);
  for (const auto& [set, outcomes] : by_set) within.at(set) = outcomes;
  for (std::size_t bit = 1; bit < within.size(); bit <<= 1U) {
    for (std::size_t set = bit; set < within.size(); set = (set + 1) | bit) {
      within[set].journeys += within[set ^ bit].journeys;
      within[set].conversions += within[set ^ bit].conversions;
    }
  }
  for (const auto& [set, outcomes] : by_set) within[set] = outcomes;
  // Hart and Mas-Colell's potential: a channel's value in any set is what it adds to this.
  Series potential(within.size());
  for (std::size_t set = 1; set < within.size(); ++set) {
    double total = within[set].journeys > 0 ? within[set].conversions / within[set].journeys : 0;
    for (std::size_t rest = set; rest != 0; rest &= rest - 1)
      total += potential[set ^ (std::size_t{1} << std::countr_zero(rest))];
    potential[set] = total / std::popcount(set);
  }
  Series credit(channels);
  Series values(channels);
  for (const auto& [set, outcomes] : by_set) {
    if (outcomes.conversions == 0) continue;
    for (std::size_t channel = 0; channel < channels; ++channel)
      values[channel] = std::max(potential[set] - potential[set & ~(1U << channel)], 0.0);
    const double scale = outcomes.*outcome / std::reduce(values.begin(), values.end());
    for (std::size_t channel = 0; channel < channels; ++channel)
      credit[channel] += values[channel] * scale;
  }
  return credit;
}

}  // namespace assay::marketing
