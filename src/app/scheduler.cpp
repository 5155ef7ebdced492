#include "app/scheduler.h"

#include <fmt/core.h>

#include <condition_variable>

#include "base/log.h"
#include "base/signals.h"
#include "store/local_store.h"

namespace assay::app {

Scheduler::Scheduler(const Settings& settings, Assembly& assembly)
    : settings_(settings), assembly_(assembly) {
  if (settings.monitor.schedule_seconds == 0 ||
      assembly.registry.find_tool("refresh_cube") == nullptr)
    return;
  start(std::bind_front(&Scheduler::refresh_and_observe, this));
  monitor::Alerts& alerts = assembly.alerts;
  if (!alerts.is_configured()) return;
  start([this, &alerts](const Control& control) {
    for (const monitor::Tier tier : alerts.claim_due(control))
      call("run_alert_sweep", {{"tier", name_of(tier)}}, control);
  });
  start([this, &alerts](const Control& control) {
    constexpr int kNotices = 500;
    if (alerts.courier().has_due(*alerts.rules(control)))
      call("run_alert_worker", {{"max_items", kNotices}}, control);
  });
}

void Scheduler::start(std::function<void(const Control&)> job) {
  const std::chrono::duration<double> pause(settings_.monitor.schedule_seconds);
  threads_.emplace_back([job = std::move(job), pause](const std::stop_token& ending) {
    block_signals_in_thread();
    std::mutex mutex;
    std::condition_variable_any never;
    std::unique_lock lock(mutex);
    std::string last_failure;
    while (!never.wait_for(lock, ending, pause, [&] { return ending.stop_requested(); })) {
      try {
        job(Control(ending));
        last_failure.clear();
      } catch (const std::exception& exception) {
        const std::string failure = as_error(exception).what();
        if (!ending.stop_requested() && std::exchange(last_failure, failure) != failure)
          log::warn("Scheduled work is held up. " + failure);
      }
    }
  });
}

void Scheduler::call(const char* tool, const json::Object& arguments,
                     const Control& control) const {
  const Caller caller{.id = std::string(monitor::kScheduler), .role = Role::kAdmin};
  const mcp::Outcome outcome =
      assembly_.dispatcher.call(tool, arguments, {caller, "schedule"}, control);
  control.check();
  if (outcome.error)
    log::warn(fmt::format("The scheduled {} {} failed. {}", tool, json::write(arguments),
                          outcome.error->what()));
}

void Scheduler::refresh_and_observe(const Control& control) const {
  // A server that no one has used makes no store.
  if (settings_.state_url.empty() && !store::has_local_store(settings_.home)) return;
  monitor::Workbench& bench = assembly_.workbench;
  for (const auto& [cube, role] : bench.cubes.claim_due())
    call("refresh_cube", {{"name", cube}, {"database_role", role}}, control);
  monitor::Attempts attempts(*assembly_.store);
  for (const monitor::Version& metric : bench.definitions.all(monitor::Kind::kMetric)) {
    const std::int64_t minutes = metric.body.integer("every_minutes");
    if (minutes > 0 && attempts.claim("observe " + metric.name, minutes * 60'000, /*since=*/1))
      call("materialize_metric", {{"name", metric.name}}, control);
  }
}

}  // namespace assay::app
