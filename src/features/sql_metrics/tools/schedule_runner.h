#pragma once

#include <map>
#include <mutex>
#include <set>

#include "base/worker_pool.h"
#include "features/sql_metrics/schedule.h"
#include "features/sql_metrics/tools/tools.h"
#include "toolkit/services.h"

namespace assay::sql_metrics {

// Runs the refreshes and observations that are due. They run side by side, so that a slow one holds
// up only those that read it. Of the processes that share a store, one takes each job.
class ScheduleRunner {
 public:
  ScheduleRunner(const toolkit::Services& services, MetricsContext& feature);

  // For one thread. Cancelling `context` cancels the jobs.
  void start_ready_jobs(const CallContext& context);

 private:
  // How long this process leaves a failed job alone. It stays due for the others.
  struct Backoff {
    Stopwatch since_failure;
    double seconds = 0;
  };

  void run(const Schedule::Job& job, const CallContext& context);

  const toolkit::Settings& settings_;
  const mcp::Dispatcher& dispatcher_;
  const snapshots::Definitions& definitions_;
  snapshots::Attempts attempts_;
  Schedule schedule_;
  std::mutex mutex_;
  std::set<std::string> started_;            // The names of the jobs that the workers have.
  std::map<std::string, Backoff> backoffs_;  // By the name of the job.
  WorkerPool workers_;                       // Last, since its end waits for the jobs.
};

}  // namespace assay::sql_metrics
