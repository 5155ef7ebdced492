#include "toolkit/scheduler.h"

#include <fmt/core.h>

#include <condition_variable>
#include <utility>

#include "base/log.h"
#include "base/signals.h"

namespace assay::toolkit {
namespace {

void repeat(const std::stop_token& ending, const ScheduledJob& job,
            std::chrono::duration<double> pause) {
  block_signals_in_thread();
  std::mutex mutex;
  std::condition_variable_any never;
  std::unique_lock lock(mutex);
  std::string last_failure;
  while (!never.wait_for(lock, ending, pause, [&] { return ending.stop_requested(); })) {
    try {
      job(CallContext(ending));
      last_failure.clear();
    } catch (const std::exception& exception) {
      const std::string failure = as_error(exception).what();
      if (!ending.stop_requested() && std::exchange(last_failure, failure) != failure)
        log::warn("Scheduled work is held up. " + failure);
    }
  }
}

}  // namespace

Scheduler::Scheduler(std::vector<ScheduledJob> jobs, double seconds) {
  if (seconds == 0) return;
  for (ScheduledJob& job : jobs)
    threads_.emplace_back(repeat, std::move(job), std::chrono::duration<double>(seconds));
}

std::optional<Error> call_as_scheduler(const mcp::Dispatcher& dispatcher, const char* tool,
                                       const json::Object& arguments, const CallContext& context) {
  const Caller caller{.id = std::string(kScheduler), .role = Role::kAdmin};
  const mcp::Outcome outcome = dispatcher.call(tool, arguments, {caller, "schedule"}, context);
  context.check();
  if (outcome.error)
    log::warn(fmt::format("The scheduled {} {} failed. {}", tool, json::write(arguments),
                          outcome.error->what()));
  return outcome.error;
}

}  // namespace assay::toolkit
