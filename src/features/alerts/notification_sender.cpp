#include "features/alerts/notification_sender.h"

#include <fmt/core.h>

#include <set>

#include "base/log.h"
#include "base/text.h"
#include "base/time.h"
#include "features/alerts/delivery.h"
#include "features/snapshots/timeline.h"

namespace assay::alerts {
namespace {

constexpr std::int64_t kFirstWait = 5000;
constexpr std::int64_t kLongestWait = 900'000;
constexpr std::int64_t kPatience = kSecondsPerDay * 1000;

// A longer wait than any that is set comes from a clock that was ahead.
bool is_due(const Notice& notice) {
  const std::int64_t now = unix_milliseconds();
  return notice.next_at <= now || snapshots::is_ahead(notice.next_at - kLongestWait, now);
}

// An entity's notices go in their order, or a recovery could be the last word on what is failing.
bool has_one_due(const AlertState& state) {
  std::set<std::string_view> seen;
  return std::ranges::any_of(state.pending, [&](const Notice& notice) {
    return seen.insert(notice.entity).second && is_due(notice);
  });
}

}  // namespace

std::vector<const Rule*> NotificationSender::with_pending(std::span<const Rule> rules) const {
  std::vector<const Rule*> found;
  const std::vector<std::string> names = alert_store_.rules_with_pending();
  if (names.empty()) return found;
  const Switches switches = alert_store_.switches();
  for (const Rule& rule : rules) {
    if (contains(names, rule.name) && switches.is_active(rule)) found.push_back(&rule);
  }
  return found;
}

void NotificationSender::queue(const Rule& rule, const Notice& notice) {
  while (true) {
    auto [revision, state] = alert_store_.state(rule.name);
    if (std::ranges::count(state.pending, notice.key, &Notice::key) > 0 ||
        alert_store_.has_event(notice.key))
      return;
    if (state.pending.size() >= AlertState::kMaxPending)
      throw Error(ErrorCode::kTooLarge,
                  fmt::format("The alert {} has {} notices that wait to be delivered.", rule.name,
                              state.pending.size()),
                  "alert_events shows why.");
    state.pending.push_back(notice);
    if (alert_store_.replace(rule.name, revision, state, /*is_durable=*/true)) return;
  }
}

bool NotificationSender::has_due(std::span<const Rule> rules) const {
  return std::ranges::any_of(with_pending(rules), [&](const Rule* rule) {
    return has_one_due(alert_store_.state(rule->name).state);
  });
}

bool NotificationSender::attempt(const Rule& rule, Notice& notice, Round& round,
                                 const CallContext& context) {
  using enum Delivery::Outcome;
  const Delivery delivery = deliver(rule, notice, context);
  if (notice.attempts++ == 0) notice.first_tried_at = unix_milliseconds();
  if (delivery.outcome == kDone) {
    ++round.done;
    notice.last_error.clear();
    alert_store_.add_event(rule.name, notice, "fired", delivery.detail);
    return true;
  }
  ++round.failed;
  notice.last_error = delivery.detail;
  if (delivery.outcome == kRefused || unix_milliseconds() - notice.first_tried_at >= kPatience) {
    log::error(
        fmt::format("A notice of the alert {} was not delivered. {}", rule.name, delivery.detail));
    alert_store_.add_event(rule.name, notice, "failed", "");
  } else {
    ++round.retrying;
    const std::int64_t wait =
        std::max(kFirstWait << std::min<std::int64_t>(notice.attempts - 1, 10),
                 delivery.retry_after_seconds * 1000);
    notice.next_at = unix_milliseconds() + std::min(wait, kLongestWait);
  }
  return delivery.outcome != kUnreachable;
}

void NotificationSender::settle(const std::string& rule, std::span<const Notice> tried,
                                bool holds_rest) {
  std::map<std::string, const Notice*> changed;  // Null for one that has ended.
  std::optional<std::string> undelivered;
  for (const Notice& notice : tried) {
    const bool has_ended = alert_store_.has_event(notice.key);
    changed[notice.key] = has_ended ? nullptr : &notice;
    if (has_ended) undelivered = notice.last_error;
  }
  while (!tried.empty()) {
    auto [revision, state] = alert_store_.state(rule);
    std::vector<Notice> pending;
    for (const Notice& notice : state.pending) {
      const auto found = changed.find(notice.key);
      if (found != changed.end() && found->second == nullptr) continue;
      Notice& kept = pending.emplace_back(found == changed.end() ? notice : *found->second);
      if (holds_rest) kept.next_at = std::max(kept.next_at, tried.back().next_at);
    }
    state.pending = std::move(pending);
    state.undelivered = undelivered.value_or(state.undelivered);
    if (alert_store_.replace(rule, revision, state, /*is_durable=*/false)) return;
  }
}

bool NotificationSender::work_through(const Rule& rule, std::int64_t max_notices,
                                      bool waits_for_backoff, Round& round,
                                      std::vector<Notice>& tried, const CallContext& context) {
  std::set<std::string> held;
  for (const Notice& queued : alert_store_.state(rule.name).state.pending) {
    if (round.done + round.failed == max_notices) break;
    if (held.contains(queued.entity) || (waits_for_backoff && !is_due(queued))) {
      held.insert(queued.entity);
      continue;
    }
    if (!alert_store_.switches().is_active(rule)) break;
    Notice& notice = tried.emplace_back(queued);
    // A process may have died between delivering it and taking it off the queue.
    if (alert_store_.has_event(notice.key)) continue;
    const std::int64_t retrying = round.retrying;
    if (!attempt(rule, notice, round, context)) return false;
    if (round.retrying > retrying) held.insert(notice.entity);
  }
  return true;
}

// For a day, another replica may still have the rule, or it may come back.
void NotificationSender::give_up_orphans(std::span<const Rule> rules) {
  for (const std::string& name : alert_store_.rules_with_pending()) {
    if (std::ranges::count(rules, name, &Rule::name) > 0) continue;
    std::vector<Notice> old = alert_store_.state(name).state.pending;
    std::erase_if(old,
                  [](const Notice& notice) { return unix_milliseconds() - notice.at < kPatience; });
    for (Notice& notice : old) {
      notice.last_error = "Its rule was removed or renamed.";
      alert_store_.add_event(name, notice, "failed", "");
    }
    settle(name, old, /*holds_rest=*/false);
  }
}

NotificationSender::Round NotificationSender::run(std::span<const Rule> rules,
                                                  std::int64_t max_notices, bool waits_for_backoff,
                                                  const CallContext& context) {
  Round round;
  std::set<std::string> unreachable;
  for (const Rule* rule : with_pending(rules)) {
    const std::string server = rule->webhook ? rule->webhook->server.address() : "";
    const auto job_lock = unreachable.contains(server)
                              ? nullptr
                              : job_locks_.try_take("alert " + alert_store_.key_of(rule->name));
    if (!job_lock) continue;
    std::vector<Notice> tried;
    try {
      if (!work_through(*rule, max_notices, waits_for_backoff, round, tried, context))
        unreachable.insert(server);
    } catch (const Error&) {
      settle(rule->name, tried, /*holds_rest=*/false);
      throw;
    }
    settle(rule->name, tried, unreachable.contains(server));
  }
  if (!rules.empty()) give_up_orphans(rules);
  return round;
}

}  // namespace assay::alerts
