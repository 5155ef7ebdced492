#include "features/marketing/credit.h"

#include <cmath>

#include "features/marketing/budget.h"
#include "support/property.h"

namespace assay::marketing {
namespace {

TEST(Markov, EqualsTheClosedFormOfAChainWithALoop) {
  // From the start, a or b evenly. a converts or goes to b; b converts, ends, or goes back to a.
  Transitions chain(2);
  chain.add(0, 1, 3);
  chain.add(0, 2, 3);
  chain.add(1, 2, 2);
  chain.add(1, chain.end(true), 2);
  chain.add(2, 1, 1);
  chain.add(2, chain.end(true), 1);
  chain.add(2, chain.end(false), 3);
  // a = 1/2 + b/2 and b = 1/5 + a/5 give a = 2/3 and b = 1/3, so the start has 1/2.
  const Series effects = chain.removal_effects();
  EXPECT_NEAR(effects[0], 1 - (0.1 / 0.5), 1e-12);
  EXPECT_NEAR(effects[1], 1 - (0.25 / 0.5), 1e-12);
}

TEST(Shapley, EqualsTheClosedFormForTwoChannelsAndIgnoresAnAbsentOne) {
  const Series credit =
      shapley_credit({{1, {100, 10}}, {2, {100, 30}}, {3, {200, 120}}}, 3, &Outcomes::conversions);
  EXPECT_NEAR(credit[0], 10 + (200 * (0.1 + (0.6 - 0.3)) / 2), 1e-9);
  EXPECT_NEAR(credit[1], 30 + (200 * (0.3 + (0.6 - 0.1)) / 2), 1e-9);
  EXPECT_NEAR(credit[2], 0, 1e-9);
}

TEST(Shapley, SharesOutEveryConversionAndOnlyAmongTheChannelsThatItTouched) {
  test::check_property([] {
    std::map<std::uint32_t, Outcomes> by_set;
    for (int count = 0; count < 6; ++count) {
      const int journeys = test::any_between(1, 1000);
      by_set[test::any_between(1, 15)] = {1.0 * journeys, 1.0 * test::any_between(0, journeys)};
    }
    const Series credit = shapley_credit(by_set, 4, &Outcomes::conversions);
    double left = 0;
    for (const auto& [set, outcomes] : by_set) left += outcomes.conversions;
    for (std::uint32_t channel = 0; channel < 4; ++channel) {
      double touched = 0;
      for (const auto& [set, outcomes] : by_set)
        touched += ((set >> channel) & 1U) * outcomes.conversions;
      RC_ASSERT(credit[channel] >= 0 && credit[channel] <= touched + 1e-9);
      left -= credit[channel];
    }
    RC_ASSERT(std::abs(left) < 1e-9);
  });
}

TEST(Budget, KeepsItsTotalAndBoundsAndBeatsEverySplitOnAGrid) {
  test::check_property(
      [] {
        std::vector<Channel> channels;
        double total = 0;
        for (int at = 0; at < 3; ++at) {
          const double spend = test::any_between(10, 100);
          const Curve curve{Family::kHill, 0, test::any_between(5, 80) / 10.0,
                            1.0 * test::any_between(10, 150), 1.0 * test::any_between(0, 100)};
          channels.push_back({0.7 * spend, 1.3 * spend, std::bind_front(&Curve::response, curve)});
          total += spend;
        }
        const auto gain = [&](const Series& spends) {
          double sum = 0;
          for (std::size_t at = 0; at < 3; ++at) {
            const bool is_within =
                spends[at] > channels[at].least - 1e-9 && spends[at] < channels[at].most + 1e-9;
            sum += is_within ? channels[at].response(spends[at]) : -HUGE_VAL;
          }
          return sum;
        };
        const Series best = allocate(channels, total);
        RC_ASSERT(std::abs(best[0] + best[1] + best[2] - total) < 1e-6);
        for (int cell = 0; cell < 31 * 31; ++cell) {
          const auto [row, column] = std::div(cell, 31);
          const double first = std::lerp(channels[0].least, channels[0].most, row / 30.0);
          const double second = std::lerp(channels[1].least, channels[1].most, column / 30.0);
          RC_ASSERT(gain({first, second, total - first - second}) <= (gain(best) * 1.0005) + 1e-9);
        }
      },
      40);
}

}  // namespace
}  // namespace assay::marketing
