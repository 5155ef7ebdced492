#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <string>
#include <thread>

#include "base/call_context.h"

namespace assay::engine::remote {

// What came of one KILL.
enum class Kill : std::uint8_t { kFound, kMissed, kFailed };

// Goes on killing queries after their calls have returned, since a load balancer may send many
// KILLs to other replicas first. Thread-safe.
class QueryKiller {
 public:
  using Killer = std::function<Kill(const std::string& id, const CallContext&)>;

  explicit QueryKiller(Killer kill) : kill_(std::move(kill)) {}

  // Returns at once. The KILLs are sent for the caller of `context`, whose account ran the query.
  void chase(std::string id, const CallContext& context);

 private:
  struct Quarry {
    std::string id;
    CallContext owner;
    int attempts = 0;
    int failures = 0;  // In a row.
  };

  void work(const std::stop_token& stop);

  Killer kill_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Quarry> quarries_;
  std::jthread thread_;  // Started at first need.
};

}  // namespace assay::engine::remote
