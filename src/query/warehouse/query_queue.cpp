#include "query/warehouse/query_queue.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/finally.h"

namespace assay::warehouse {

std::size_t QueryQueue::running_in(const Lane& lane) const {
  const auto found = running_.find(lane);
  return found == running_.end() ? 0 : found->second;
}

bool QueryQueue::has_room(const Lane& lane) const {
  if (all_running_ >= connections_) return false;
  const std::size_t reserve = std::max<std::size_t>(1, connections_ / 5);
  const std::size_t own = running_in(lane);
  const bool spares_reserve = all_running_ + reserve < connections_;
  if (lane.is_long) {
    return own == 0 ? long_running_ == 0 || long_running_ + reserve < connections_
                    : spares_reserve && own < connections_ / 2;
  }
  // On stdio there is nobody else to keep the reserve for.
  return own == 0 || spares_reserve || lane.caller == Caller::local().id;
}

const QueryQueue::Lane* QueryQueue::next() const {
  const Lane* best = nullptr;
  if (all_running_ >= connections_) return best;
  for (const Lane* lane : waiting_) {
    if ((best == nullptr || running_in(*lane) < running_in(*best)) && has_room(*lane)) best = lane;
  }
  return best;
}

QueryQueue::Slot::Slot(QueryQueue& queue, bool is_long, const CallContext& context)
    : queue_(queue), lane_{context.caller() == nullptr ? "" : context.caller()->id, is_long} {
  std::unique_lock lock(queue_.mutex_);
  const auto place = queue_.waiting_.insert(queue_.waiting_.end(), &lane_);
  const Finally leave([&] {
    if (!lock) lock.lock();
    queue_.waiting_.erase(place);
    if (queue_.next() != nullptr) queue_.changed_.notify_all();
  });
  while (!queue_.changed_.wait_for(lock, CallContext::kPollInterval,
                                   [this] { return queue_.next() == &lane_; })) {
    if (context.seconds_left() == 0) {
      throw Error(
          ErrorCode::kTimeout,
          fmt::format("The time limit passed while {} other queries ran.", queue_.all_running_),
          "Try again when they have ended.");
    }
    lock.unlock();
    context.check();
    lock.lock();
  }
  ++queue_.running_[lane_];
  ++queue_.all_running_;
  if (is_long) ++queue_.long_running_;
}

QueryQueue::Slot::~Slot() {
  const std::scoped_lock lock(queue_.mutex_);
  if (--queue_.running_[lane_] == 0) queue_.running_.erase(lane_);
  --queue_.all_running_;
  if (lane_.is_long) --queue_.long_running_;
  queue_.changed_.notify_all();
}

}  // namespace assay::warehouse
