#include "monitor/alerts/courier.h"

#include <fmt/core.h>

#include "base/log.h"
#include "base/text.h"
#include "base/time.h"
#include "monitor/alerts/delivery.h"

namespace assay::monitor {
namespace {

constexpr std::int64_t kFirstWait = 5000;
constexpr std::int64_t kLongestWait = 900'000;
// With those waits, a little over a day.
constexpr std::int64_t kMaxAttempts = 108;

}  // namespace

std::vector<const Rule*> Courier::with_pending(std::span<const Rule> rules) const {
  std::vector<const Rule*> found;
  const std::vector<std::string> names = ledger_.rules_with_pending();
  if (names.empty()) return found;
  const Switches switches = ledger_.switches();
  for (const Rule& rule : rules) {
    if (contains(names, rule.name) && switches.is_active(rule)) found.push_back(&rule);
  }
  return found;
}

bool Courier::has_due(std::span<const Rule> rules) const {
  const std::int64_t now = unix_milliseconds();
  return std::ranges::any_of(with_pending(rules), [&](const Rule* rule) {
    return std::ranges::any_of(ledger_.state(rule->name).state.pending,
                               [&](const Notice& notice) { return notice.next_at <= now; });
  });
}

bool Courier::attempt(const Rule& rule, Notice& notice, Round& round, const Control& control) {
  using enum Delivery::Outcome;
  const Delivery delivery = deliver(rule, notice, control);
  ++notice.attempts;
  if (delivery.outcome == kDone) {
    ++round.done;
    notice.last_error.clear();
    ledger_.add_event(rule.name, notice, "fired", delivery.detail);
    return true;
  }
  ++round.failed;
  notice.last_error = delivery.detail;
  if (delivery.outcome == kRefused || notice.attempts >= kMaxAttempts) {
    log::error(
        fmt::format("A notice of the alert {} was not delivered. {}", rule.name, delivery.detail));
    ledger_.add_event(rule.name, notice, "failed", "");
  } else {
    ++round.retrying;
    const std::int64_t wait =
        std::max(kFirstWait << std::min<std::int64_t>(notice.attempts - 1, 10),
                 delivery.retry_after_seconds * 1000);
    notice.next_at = unix_milliseconds() + std::min(wait, kLongestWait);
  }
  return delivery.outcome != kUnreachable;
}

void Courier::settle(const std::string& rule, const std::map<std::string, Notice>& tried,
                     std::int64_t not_before) {
  std::set<std::string> ended;
  for (const auto& [key, notice] : tried) {
    if (ledger_.has_event(key)) ended.insert(key);
  }
  while (!tried.empty()) {
    auto [revision, state] = ledger_.state(rule);
    std::erase_if(state.pending, [&](const Notice& notice) { return ended.contains(notice.key); });
    for (Notice& notice : state.pending) {
      if (const auto found = tried.find(notice.key); found != tried.end()) notice = found->second;
      notice.next_at = std::max(notice.next_at, not_before);
    }
    if (ledger_.replace(rule, revision, state, /*is_durable=*/false)) return;
  }
}

Courier::Round Courier::run(std::span<const Rule> rules, std::int64_t max_notices,
                            bool waits_for_backoff, const Control& control) {
  Round round;
  for (const Rule* rule : with_pending(rules)) {
    const auto turn = turns_.try_take("alert " + rule->name);
    if (!turn) continue;
    std::map<std::string, Notice> tried;
    std::int64_t not_before = 0;
    for (const Notice& queued : ledger_.state(rule->name).state.pending) {
      if (round.done + round.failed == max_notices) break;
      if (waits_for_backoff && queued.next_at > unix_milliseconds()) continue;
      Notice& notice = tried[queued.key] = queued;
      // A process may have died between delivering it and taking it off the queue.
      if (ledger_.has_event(notice.key) || attempt(*rule, notice, round, control)) continue;
      not_before = notice.next_at;
      break;
    }
    settle(rule->name, tried, not_before);
  }
  return round;
}

}  // namespace assay::monitor
