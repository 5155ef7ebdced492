#include "features/sql_metrics/tools/schedule_runner.h"

#include <fmt/core.h>

#include "base/log.h"
#include "toolkit/scheduler.h"

namespace assay::sql_metrics {
namespace {

constexpr std::size_t kJobsAtOnce = 16;
// The first wait after a failure that is no outage, and so is less likely to pass by itself.
constexpr double kFaultSeconds = 300;

}  // namespace

ScheduleRunner::ScheduleRunner(const toolkit::Services& services, MetricsContext& feature)
    : settings_(services.settings),
      dispatcher_(services.dispatcher),
      definitions_(feature.definitions),
      attempts_(services.store),
      schedule_(feature.definitions, feature.cubes, attempts_, feature.warehouse),
      workers_(kJobsAtOnce) {}

void ScheduleRunner::start_ready_jobs(const CallContext& context) {
  // Only the configuration file can have jobs before anything is stored.
  if (definitions_.declarations().empty() && !has_store(settings_)) return;
  const std::vector<Schedule::Job> ready = schedule_.ready();
  const std::scoped_lock lock(mutex_);
  std::erase_if(backoffs_, [&](const auto& each) {
    return std::ranges::count(ready, each.first, &Schedule::Job::name) == 0;
  });
  for (const Schedule::Job& job : ready) {
    if (const auto failed = backoffs_.find(job.name);
        failed != backoffs_.end() &&
        failed->second.since_failure.seconds() < failed->second.seconds)
      continue;
    if (started_.insert(job.name).second)
      workers_.submit([this, job, context] { run(job, context); });
  }
}

void ScheduleRunner::run(const Schedule::Job& job, const CallContext& context) {
  std::optional<Error> failure;
  bool has_run = false;
  try {
    context.check();
    attempts_.run_if_due(job.name, job.period, job.since, [&] {
      const std::string& name = job.subject.second;
      failure = job.subject.first == snapshots::Kind::kCube
                    ? toolkit::call_as_scheduler(
                          dispatcher_, "refresh_cube",
                          {{"name", name}, {"database_role", job.database_role}}, context)
                    : toolkit::call_as_scheduler(dispatcher_, "materialize_metric",
                                                 {{"name", name}}, context);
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
  const double first =
      failure->code() == ErrorCode::kUnavailable ? settings_.schedule_seconds : kFaultSeconds;
  const std::chrono::duration<double> period = std::chrono::milliseconds(job.period);
  Backoff& backoff = backoffs_[job.name];
  backoff = {.seconds = std::min(std::max(first, 2 * backoff.seconds), period.count())};
}

}  // namespace assay::sql_metrics
