#include "query/engine/remote/query_killer.h"

namespace assay::engine::remote {
namespace {

// Among ten replicas, a balancer that picks at random misses this often once in 30,000 times.
constexpr int kMaxAttempts = 100;
constexpr int kMaxFailures = 5;
constexpr std::size_t kMaxQuarries = 256;
constexpr double kAttemptSeconds = 5;
constexpr std::chrono::milliseconds kPause(100);

}  // namespace

void QueryKiller::chase(std::string id, const CallContext& context) {
  const std::scoped_lock lock(mutex_);
  if (quarries_.size() >= kMaxQuarries) quarries_.pop_front();
  quarries_.push_back({std::move(id), CallContext().on_behalf_of(context)});
  if (!thread_.joinable()) thread_ = std::jthread(std::bind_front(&QueryKiller::work, this));
  changed_.notify_one();
}

void QueryKiller::work(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [this] { return !quarries_.empty(); }) &&
         !stop.stop_requested()) {
    Quarry quarry = std::move(quarries_.front());
    quarries_.pop_front();
    lock.unlock();
    const Kill outcome = kill_(
        quarry.id, CallContext(stop).on_behalf_of(quarry.owner).with_timeout(kAttemptSeconds));
    quarry.failures = outcome == Kill::kFailed ? quarry.failures + 1 : 0;
    lock.lock();
    if (outcome == Kill::kFound || ++quarry.attempts == kMaxAttempts ||
        quarry.failures == kMaxFailures)
      continue;
    // It keeps its turn, or a balancer that goes round could pair each query with one replica.
    quarries_.push_front(std::move(quarry));
    changed_.wait_for(lock, stop, kPause, [] { return false; });
  }
}

}  // namespace assay::engine::remote
