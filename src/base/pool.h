#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <vector>

#include "base/call_context.h"
#include "base/error.h"

namespace assay {

// Keeps connections for reuse, and lets at most `limit` be in use at once. Thread-safe.
template <class Connection>
class Pool {
 public:
  // The right to use one connection. Its holder fills `connection` when that is empty, and empties
  // it when it is no longer fit for use.
  class Lease {
   public:
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease() { pool_.release(std::move(connection)); }

    // Swaps the connection for an idle one that `fits`, or else for none. The pool then closes its
    // longest idle one if it needs the room.
    template <class Fits>
    void choose(const Fits& fits) {
      if (!connection || fits(*connection)) return;
      const std::scoped_lock lock(pool_.mutex_);
      auto& idle = pool_.idle_;
      idle.push_back(std::move(connection));
      const auto found = std::ranges::find_if(idle, [&](const auto& each) { return fits(*each); });
      if (found != idle.end()) {
        connection = std::move(*found);
        idle.erase(found);
      } else if (idle.size() + pool_.in_use_ > pool_.limit_) {
        idle.erase(idle.begin());
      }
    }

    std::unique_ptr<Connection> connection;

   private:
    friend class Pool;
    // The pool's mutex is held.
    explicit Lease(Pool& pool) : pool_(pool) {
      ++pool_.in_use_;
      if (pool_.idle_.empty()) return;
      connection = std::move(pool_.idle_.back());
      pool_.idle_.pop_back();
    }

    Pool& pool_;
  };

  explicit Pool(std::size_t limit) : limit_(limit) {}

  Lease acquire(const CallContext& context) {
    std::unique_lock lock(mutex_);
    while (
        !freed_.wait_for(lock, CallContext::kPollInterval, [this] { return in_use_ < limit_; })) {
      lock.unlock();
      if (context.seconds_left() == 0) {
        throw Error(ErrorCode::kTimeout,
                    fmt::format("The time limit passed while {} other queries ran.", limit_),
                    "Try again when they have ended.");
      }
      context.check();
      lock.lock();
    }
    return Lease(*this);
  }

  // A lease beyond the limit, for work that must not wait for the holder of a lease.
  Lease acquire_extra() {
    const std::scoped_lock lock(mutex_);
    return Lease(*this);
  }

 private:
  void release(std::unique_ptr<Connection> connection) {
    const std::scoped_lock lock(mutex_);
    --in_use_;
    if (connection && idle_.size() < limit_) idle_.push_back(std::move(connection));
    freed_.notify_one();
  }

  std::size_t limit_;
  std::mutex mutex_;
  std::condition_variable freed_;
  std::vector<std::unique_ptr<Connection>> idle_;
  std::size_t in_use_ = 0;
};

}  // namespace assay
