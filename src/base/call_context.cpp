#include "base/call_context.h"

#include <fmt/core.h>

#include <limits>

#include "base/error.h"

namespace assay {

CallContext CallContext::with_timeout(double seconds) const {
  CallContext limited = *this;
  const auto deadline = Clock::now() + std::chrono::duration_cast<Clock::duration>(
                                           std::chrono::duration<double>(seconds));
  if (deadline < deadline_) {
    limited.deadline_ = deadline;
    limited.timeout_seconds_ = seconds;
  }
  return limited;
}

CallContext CallContext::on_behalf_of(const Caller& caller) const {
  CallContext theirs = *this;
  theirs.caller_ = std::make_shared<const Caller>(caller);
  return theirs;
}

CallContext CallContext::on_behalf_of(const CallContext& other) const {
  CallContext theirs = *this;
  theirs.caller_ = other.caller_;
  return theirs;
}

const std::string& CallContext::database_role() const {
  static const std::string none;
  return caller_ ? caller_->database_role : none;
}

// A routing's key takes the place of the role, as base/routing.h tells.
std::string CallContext::account_key() const {
  return database_role();
}

double CallContext::seconds_left() const {
  if (deadline_ == Clock::time_point::max()) return std::numeric_limits<double>::infinity();
  return std::max(0.0, std::chrono::duration<double>(deadline_ - Clock::now()).count());
}

void CallContext::check() const {
  if (cancellation_.stop_requested()) throw Error(ErrorCode::kCancelled, "The call was cancelled.");
  if (Clock::now() >= deadline_) {
    throw Error(ErrorCode::kTimeout,
                fmt::format("The query was stopped at its time limit of {} s.", timeout_seconds_),
                "Read less: filter earlier, aggregate, or pick fewer columns. start_query allows "
                "more time than execute_query.");
  }
  if (heartbeat_) heartbeat_();
}

std::unique_lock<std::timed_mutex> lock_or_give_up(std::timed_mutex& mutex,
                                                   const CallContext& context) {
  std::unique_lock lock(mutex, std::defer_lock);
  while (!lock.try_lock_for(CallContext::kPollInterval)) context.check();
  return lock;
}

}  // namespace assay
