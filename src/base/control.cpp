#include "base/control.h"

#include <fmt/core.h>

#include "base/error.h"

namespace assay {

Control Control::with_timeout(double seconds) const {
  Control limited = *this;
  const auto deadline = Clock::now() + std::chrono::duration_cast<Clock::duration>(
                                           std::chrono::duration<double>(seconds));
  if (deadline < deadline_) {
    limited.deadline_ = deadline;
    limited.timeout_seconds_ = seconds;
  }
  return limited;
}

void Control::check() const {
  if (cancellation_.stop_requested()) throw Error(ErrorCode::kCancelled, "The call was cancelled.");
  if (Clock::now() >= deadline_) {
    throw Error(ErrorCode::kTimeout,
                fmt::format("The query was stopped at its time limit of {} s.", timeout_seconds_),
                "Read less: filter earlier, aggregate, or pick fewer columns.");
  }
  if (heartbeat_) heartbeat_();
}

}  // namespace assay
