#include "app/scheduler.h"

#include <fmt/core.h>

#include <condition_variable>

#include "base/log.h"
#include "base/signals.h"
#include "platform/store/local_store.h"

namespace assay::app {
namespace {

constexpr std::size_t kJobsAtOnce = 16;
// The first wait after a failure that is no outage, and so is less likely to pass by itself.
constexpr double kFaultSeconds = 300;

}  // namespace

Scheduler::Scheduler(const Settings& settings, Assembly& assembly)
    : settings_(settings),
      assembly_(assembly),
      attempts_(*assembly.store),
      schedule_(assembly.definitions, assembly.metrics.cubes, attempts_, assembly.warehouse),
      workers_(kJobsAtOnce) {
  if (settings.monitor.schedule_seconds == 0 ||
      assembly.registry.find_tool("refresh_cube") == nullptr)
    return;
  start(std::bind_front(&Scheduler::start_ready_jobs, this));
  alerts::Alerts& alerts = assembly.alerts;
  if (!alerts.is_configured()) return;
  for (const alerts::Tier tier : alerts::kTiers) {
    start([this, &alerts, tier](const CallContext& context) {
      alerts.sweep_if_due(tier, context,
                          [&] { call("run_alert_sweep", {{"tier", name_of(tier)}}, context); });
    });
  }
  start([this, &alerts](const CallContext& context) {
    constexpr int kNotices = 500;
    if (alerts.sender().has_due(*alerts.rules(context)))
      call("run_alert_worker", {{"max_items", kNotices}}, context);
  });
}

void Scheduler::start(std::function<void(const CallContext&)> job) {
  const std::chrono::duration<double> pause(settings_.monitor.schedule_seconds);
  threads_.emplace_back([job = std::move(job), pause](const std::stop_token& ending) {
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
  });
}

std::optional<Error> Scheduler::call(const char* tool, const json::Object& arguments,
                                     const CallContext& context) const {
  const Caller caller{.id = std::string(sql_metrics::kScheduler), .role = Role::kAdmin};
  const mcp::Outcome outcome =
      assembly_.dispatcher.call(tool, arguments, {caller, "schedule"}, context);
  context.check();
  if (outcome.error)
    log::warn(fmt::format("The scheduled {} {} failed. {}", tool, json::write(arguments),
                          outcome.error->what()));
  return outcome.error;
}

// A server that no one has used makes none.
bool Scheduler::has_store() const {
  return !settings_.state_url.empty() || store::has_local_store(settings_.home);
}

void Scheduler::start_ready_jobs(const CallContext& context) {
  if (!has_store()) return;
  const std::vector<sql_metrics::Schedule::Job> ready = schedule_.ready();
  const std::scoped_lock lock(mutex_);
  std::erase_if(backoffs_, [&](const auto& each) {
    return std::ranges::count(ready, each.first, &sql_metrics::Schedule::Job::name) == 0;
  });
  for (const sql_metrics::Schedule::Job& job : ready) {
    if (const auto failed = backoffs_.find(job.name);
        failed != backoffs_.end() &&
        failed->second.since_failure.seconds() < failed->second.seconds)
      continue;
    if (started_.insert(job.name).second)
      workers_.submit([this, job, context] { run(job, context); });
  }
}

void Scheduler::run(const sql_metrics::Schedule::Job& job, const CallContext& context) {
  std::optional<Error> failure;
  bool has_run = false;
  try {
    context.check();
    attempts_.run_if_due(job.name, job.period, job.since, [&] {
      const std::string& name = job.subject.second;
      failure = job.subject.first == snapshots::Kind::kCube
                    ? call("refresh_cube", {{"name", name}, {"database_role", job.database_role}},
                           context)
                    : call("materialize_metric", {{"name", name}}, context);
      if (failure) throw Error(*failure);
      has_run = true;
    });
  } catch (const std::exception& exception) {
    if (const Error error = as_error(exception); !failure && error.code() != ErrorCode::kCancelled)
      log::warn(fmt::format("The job {} is held up. {}", job.name, error.what()));
  }
  const std::scoped_lock lock(mutex_);
  started_.erase(job.name);
  if (has_run) backoffs_.erase(job.name);
  if (!failure) return;
  const double first = failure->code() == ErrorCode::kUnavailable
                           ? settings_.monitor.schedule_seconds
                           : kFaultSeconds;
  const std::chrono::duration<double> period = std::chrono::milliseconds(job.period);
  Backoff& backoff = backoffs_[job.name];
  backoff = {.seconds = std::min(std::max(first, 2 * backoff.seconds), period.count())};
}

}  // namespace assay::app
