#pragma once

#include <functional>
#include <optional>
#include <thread>
#include <vector>

#include "server/mcp/dispatcher.h"

namespace assay::toolkit {

// Looks for work that is due, and does it. A server calls it every ASSAY_SCHEDULE_SECONDS, on a
// thread of its own. It may throw.
using ScheduledJob = std::function<void(const CallContext&)>;

// Runs jobs for as long as it lives. Its end cancels them.
class Scheduler {
 public:
  // With no `seconds`, it runs none.
  Scheduler(std::vector<ScheduledJob> jobs, double seconds);

 private:
  std::vector<std::jthread> threads_;
};

// Calls a tool as the admin "scheduler", so that scheduled work is audited. No one can sign in as
// that caller. Logs a failure, and returns it.
std::optional<Error> call_as_scheduler(const mcp::Dispatcher& dispatcher, const char* tool,
                                       const json::Object& arguments, const CallContext& context);

inline constexpr std::string_view kScheduler = "scheduler";

}  // namespace assay::toolkit
