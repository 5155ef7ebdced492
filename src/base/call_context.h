#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <mutex>
#include <stop_token>

#include "base/caller.h"

namespace assay {

// Tells running work whom it is for and when to give up, and tells them that it is still alive.
// Anything that waits calls check() at least every kPollInterval. Copies share one cancellation.
class CallContext {
 public:
  using Clock = std::chrono::steady_clock;
  using Heartbeat = std::function<void()>;

  static constexpr std::chrono::milliseconds kPollInterval{20};

  // Work that nobody cancels and that has no deadline.
  CallContext() = default;
  explicit CallContext(std::stop_token cancellation, Heartbeat heartbeat = {})
      : cancellation_(std::move(cancellation)), heartbeat_(std::move(heartbeat)) {}

  // A copy whose deadline is at most `seconds` from now.
  CallContext with_timeout(double seconds) const;

  // A copy for another thread, since a heartbeat belongs to one thread.
  CallContext without_heartbeat() const {
    CallContext quiet = *this;
    quiet.heartbeat_ = nullptr;
    return quiet;
  }

  // A copy whose work is done for `caller`.
  CallContext on_behalf_of(const Caller& caller) const;
  // A copy whose work is done for the caller of `other`.
  CallContext on_behalf_of(const CallContext& other) const;
  // Null for assay's own work.
  const Caller* caller() const { return caller_.get(); }
  // The role that every statement runs as.
  const std::string& database_role() const;
  // Differs whenever a database could answer differently. A cache of its answers is keyed by it.
  std::string account_key() const;

  // Infinite without a deadline.
  double seconds_left() const;

  // Throws CANCELLED or TIMEOUT.
  void check() const;

 private:
  std::stop_token cancellation_;
  Heartbeat heartbeat_;
  std::shared_ptr<const Caller> caller_;
  Clock::time_point deadline_ = Clock::time_point::max();
  double timeout_seconds_ = 0;
};

// Locks `mutex`, checking `context` while it waits.
std::unique_lock<std::timed_mutex> lock_or_give_up(std::timed_mutex& mutex,
                                                   const CallContext& context);

// Counts the seconds since it was made.
class Stopwatch {
 public:
  double seconds() const {
    return std::chrono::duration<double>(CallContext::Clock::now() - start_).count();
  }

 private:
  CallContext::Clock::time_point start_ = CallContext::Clock::now();
};

}  // namespace assay
