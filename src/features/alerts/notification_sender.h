#pragma once

#include "features/alerts/alert_store.h"
#include "platform/store/job_locks.h"

namespace assay::alerts {

// Delivers queued notices: each at least once, always under the same key. Thread-safe.
class NotificationSender {
 public:
  struct Round {
    std::int64_t done = 0;
    std::int64_t failed = 0;    // Attempts, in this round.
    std::int64_t retrying = 0;  // The failed ones that stay in the queue.
  };

  NotificationSender(store::Store& store, AlertStore& alert_store)
      : alert_store_(alert_store), job_locks_(store) {}

  // Queues a notice that no sweep has made, unless one with its key is or was queued. Throws
  // TOO_LARGE when the rule's queue is full.
  void queue(const Rule& rule, const Notice& notice);

  bool has_due(std::span<const Rule> rules) const;

  // Sends the rules' queued notices. With `waits_for_backoff`, only the notices that are due.
  Round run(std::span<const Rule> rules, std::int64_t max_notices, bool waits_for_backoff,
            const CallContext& context);

 private:
  std::vector<const Rule*> with_pending(std::span<const Rule> rules) const;
  // Sends one notice. Returns whether its webhook can be reached.
  bool attempt(const Rule& rule, Notice& notice, Round& round, const CallContext& context);
  // attempt() for each of a rule's notices. The notices that were tried go into `tried`.
  bool work_through(const Rule& rule, std::int64_t max_notices, bool waits_for_backoff,
                    Round& round, std::vector<Notice>& tried, const CallContext& context);
  // Takes the notices that have ended off the queue. With `holds_rest`, the rest wait for the last.
  void settle(const std::string& rule, std::span<const Notice> tried, bool holds_rest);
  void give_up_orphans(std::span<const Rule> rules);

  AlertStore& alert_store_;
  store::JobLocks job_locks_;
};

}  // namespace assay::alerts
