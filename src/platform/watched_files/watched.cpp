#include "platform/watched_files/watched.h"

#include <malloc.h>

#include <csignal>

#include "base/log.h"
#include "base/signals.h"

namespace assay::watched_files {
namespace {

constexpr double kLoadSeconds = 300;
constexpr double kRetrySeconds = 5;

}  // namespace

void Watcher::start() {
  const std::scoped_lock lock(mutex_);
  start_if_due();
}

void Watcher::expire() {
  const std::scoped_lock lock(mutex_);
  is_expired_ = true;
}

// Returns whether what is held is known to be out of date.
bool Watcher::start_if_due() {
  const bool is_stale = is_expired_ || !pass_ || pass_->have_files_changed();
  if (is_loading_) return is_stale;
  const bool has_failed = failure_.has_value();
  const double interval = has_failed ? std::min(kRetrySeconds, refresh_seconds_) : refresh_seconds_;
  const bool is_due = is_stale || (pass_->has_urls() && age_.seconds() >= interval);
  if (!is_due) return false;
  loader_ = std::jthread([this, asks_first = !is_stale && !has_failed](
                             const std::stop_token& ending) { reload(asks_first, ending); });
  is_loading_ = true;
  is_expired_ = false;
  return is_stale;
}

void Watcher::reload(bool asks_first, const std::stop_token& ending) {
  block_signals_in_thread();
  const CallContext context = CallContext(ending).with_timeout(kLoadSeconds);
  // Only this thread writes pass_.
  const bool loads = !asks_first || pass_->have_urls_changed(context);
  LoadPass pass(context);
  std::shared_ptr<const void> value;
  std::optional<Error> failure;
  try {
    if (loads) value = load_(pass);
  } catch (const std::exception& exception) {
    failure = as_error(exception);
    if (!ending.stop_requested() && (!failure_ || failure_->with_hint() != failure->with_hint()))
      log::warn(failure->with_hint());
  }
  std::unique_lock lock(mutex_);
  if (loads) {
    if (value) value_.swap(value);
    pass_ = std::move(pass);
    failure_ = std::move(failure);
  }
  age_ = {};
  is_loading_ = false;
  lock.unlock();
  loaded_.notify_all();
  // A load leaves many times its result in freed memory.
  value.reset();
  if (loads) malloc_trim(0);
}

std::unique_lock<std::mutex> Watcher::settled(const CallContext& context) {
  std::unique_lock lock(mutex_);
  // Twice at most: a load that was under way may have read the file before it changed.
  for (int round = 0; round < 2 && start_if_due(); ++round) {
    while (!loaded_.wait_for(lock, CallContext::kPollInterval, [this] { return !is_loading_; })) {
      lock.unlock();
      if (context.seconds_left() == 0) {
        throw Error(
            ErrorCode::kTimeout,
            "The time limit passed while a configured file, such as the dbt manifest, was loading.",
            "Call again.");
      }
      context.check();
      lock.lock();
    }
  }
  return lock;
}

std::shared_ptr<const void> Watcher::value(bool is_required, const CallContext& context) {
  const auto lock = settled(context);
  if (!value_ && is_required)
    throw Error(ErrorCode::kUnavailable, failure_->what(), failure_->hint());
  return value_;
}

std::vector<std::string> Watcher::problems(const CallContext& context) {
  const auto lock = settled(context);
  std::vector<std::string> problems = pass_->problems();
  if (failure_)
    problems.push_back(failure_->with_hint() + (value_ ? " The last good one is in use." : ""));
  return problems;
}

}  // namespace assay::watched_files
