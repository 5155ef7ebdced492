#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "base/call_context.h"
#include "base/error.h"

namespace assay::auth {

// Too much was asked at once, or too often.
class Throttled : public Error {
 public:
  Throttled(const std::string& message, std::int64_t seconds)
      : Error(ErrorCode::kTooLarge, message), seconds_(seconds) {}

  // How long to wait before trying again.
  std::int64_t seconds() const { return seconds_; }

 private:
  std::int64_t seconds_;
};

// How many things each key may do at once, and in a minute, in this process. Thread-safe.
class Limiter {
 public:
  struct Limits {
    std::string things;           // For messages, such as "requests".
    std::int64_t at_once = 0;     // In this limit and the next, 0 is no limit.
    std::int64_t per_minute = 0;  // They may come in one burst.
  };
  // Holds one place of `at_once` until its last copy goes. The limiter must outlive it.
  using Permit = std::shared_ptr<void>;

  explicit Limiter(Limits limits) : limits_(std::move(limits)) {}

  // Takes a permit for `key`, and never waits. Throws Throttled.
  Permit admit(const std::string& key);
  // Counts things that were done under one permit.
  void charge(const std::string& key, std::size_t count);

 private:
  struct Use {
    std::int64_t at_once = 0;
    double recent = 0;  // It drains at the permitted rate.
    Stopwatch since_draining;
  };

  void drain(Use& use) const;
  Use& use_of(const std::string& key);

  Limits limits_;
  std::mutex mutex_;
  std::map<std::string, Use> uses_;
  Stopwatch since_forgetting_;
};

}  // namespace assay::auth
