#include "features/alerts/state.h"

#include <set>

#include "support/property.h"

namespace assay::alerts {
namespace {

using test::any_between;

// One entity's run of failures.
struct Model {
  bool is_told_now(const Rule& rule, std::optional<bool> fails, bool has_room, std::int64_t now) {
    if (!fails) return false;
    run = *fails ? run + 1 : 0;
    is_told = is_told && run > 0;
    if (is_told || run < rule.consecutive || !has_room ||
        now - fired_at < rule.cooldown_seconds * 1000)
      return false;
    fired_at = now;
    return is_told = true;
  }

  int run = 0;
  bool is_told = false;
  std::int64_t fired_at = -1'000'000;
};

// Each step also passes through the store's encoding.
TEST(AlertState, TellsEachEpisodeOnceAndOnlyWhenItIsDue) {
  test::check_property([] {
    const Rule rule{.consecutive = any_between(1, 3),
                    .cooldown_seconds = any_between(0, 4),
                    .fan_out_cap = any_between(1, 3)};
    std::map<std::string, Model> models = {{"a", {}}, {"b", {}}, {"", {}}};
    AlertState state;
    std::set<std::string> keys;
    for (std::int64_t now = 1000; now < 40'000; now += 1000) {
      EntityResults results;
      std::vector<std::string> due;
      for (auto& [name, model] : models) {
        const int choice = any_between(0, 5);
        const std::optional<bool> fails = choice == 0 ? std::nullopt : std::optional(choice >= 3);
        // One that is left out passes.
        if (choice != 2) results[name] = {fails};
        if (model.is_told_now(rule, fails, std::ssize(due) < rule.fan_out_cap, now))
          due.push_back(name);
      }
      RC_ASSERT(state.advance(rule, results, now).enqueued == std::ssize(due));
      state = AlertState::decode(state.encode());
      std::vector<std::string> told;
      for (const Notice& notice : std::exchange(state.pending, {})) {
        told.push_back(notice.entity);
        RC_ASSERT(keys.insert(notice.key).second);
      }
      RC_ASSERT(told == due);
    }
  });
}

TEST(AlertState, AFullQueueDelaysANoticeAndLosesNone) {
  const Rule rule;
  AlertState state{.pending = std::vector<Notice>(AlertState::kMaxPending)};
  EXPECT_EQ(state.advance(rule, {{"a", {true}}}, 1).deferred, 1);
  state.pending.pop_back();
  EXPECT_EQ(state.advance(rule, {{"a", {true}}}, 2).enqueued, 1);
}

}  // namespace
}  // namespace assay::alerts
