#include "server/auth/limiter.h"

#include <fmt/core.h>

#include <cmath>

namespace assay::auth {
namespace {

constexpr double kMinute = 60;

}  // namespace

void Limiter::drain(Use& use) const {
  const double drained =
      use.since_draining.seconds() * static_cast<double>(limits_.per_minute) / kMinute;
  use.recent = limits_.per_minute == 0 ? 0 : std::max(0.0, use.recent - drained);
  use.since_draining = {};
}

Limiter::Use& Limiter::use_of(const std::string& key) {
  if (since_forgetting_.seconds() > kMinute) {
    since_forgetting_ = {};
    for (auto& [name, use] : uses_) drain(use);
    std::erase_if(uses_,
                  [](const auto& at) { return at.second.at_once == 0 && at.second.recent == 0; });
  }
  Use& use = uses_[key];
  drain(use);
  return use;
}

Limiter::Permit Limiter::admit(const std::string& key) {
  const std::scoped_lock lock(mutex_);
  Use& use = use_of(key);
  if (limits_.at_once > 0 && use.at_once >= limits_.at_once) {
    throw Throttled(
        fmt::format("You have {} {} open, which is the limit.", use.at_once, limits_.things), 1);
  }
  const auto rate = static_cast<double>(limits_.per_minute);
  if (const double excess = use.recent + 1 - rate; rate > 0 && excess > 0) {
    throw Throttled(fmt::format("The limit is {} {} a minute.", limits_.per_minute, limits_.things),
                    std::llround(std::ceil(excess * kMinute / rate)));
  }
  ++use.at_once;
  ++use.recent;
  return {&use, [this](Use* ended) {
            const std::scoped_lock relock(mutex_);
            --ended->at_once;
          }};
}

void Limiter::charge(const std::string& key, std::size_t count) {
  const std::scoped_lock lock(mutex_);
  use_of(key).recent += static_cast<double>(count);
}

}  // namespace assay::auth
