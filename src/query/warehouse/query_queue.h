#pragma once

#include <condition_variable>
#include <list>
#include <map>
#include <mutex>
#include <string>

#include "base/call_context.h"

namespace assay::warehouse {

// Shares one source's connections among callers. Thread-safe.
//
// A fifth of the connections is a reserve, for the short query of a caller who has none running.
// One caller's long queries take at most half. A connection that comes free goes to whoever runs
// the fewest.
class QueryQueue {
  struct Lane {
    std::string caller;
    bool is_long = false;

    auto operator<=>(const Lane&) const = default;
  };

 public:
  // The right to run one query.
  class Slot {
   public:
    // Waits for a free connection. Throws as `context` does.
    Slot(QueryQueue& queue, bool is_long, const CallContext& context);
    Slot(const Slot&) = delete;
    Slot& operator=(const Slot&) = delete;
    ~Slot();

   private:
    QueryQueue& queue_;
    Lane lane_;
  };

  explicit QueryQueue(std::size_t connections) : connections_(connections) {}

 private:
  std::size_t running_in(const Lane& lane) const;
  bool has_room(const Lane& lane) const;
  const Lane* next() const;

  std::size_t connections_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<Lane, std::size_t> running_;
  std::size_t all_running_ = 0;
  std::size_t long_running_ = 0;
  std::list<const Lane*> waiting_;  // The oldest comes first.
};

}  // namespace assay::warehouse
