#pragma once

#include <thread>
#include <vector>

#include "app/assembly.h"
#include "base/worker_pool.h"
#include "features/sql_metrics/schedule.h"

namespace assay::app {

// Runs what is due while a server lives: each refresh and observation, each tier's sweeps, and
// deliveries. They run side by side, so that a slow one holds up only those that read it. They are
// tool calls, and so are audited. Of the processes that share a store, one takes each job.
class Scheduler {
 public:
  Scheduler(const Settings& settings, Assembly& assembly);

 private:
  // How long this process leaves a failed job alone. It stays due for the others.
  struct Backoff {
    Stopwatch since_failure;
    double seconds = 0;
  };

  void start(std::function<void(const CallContext&)> job);
  // Logs a failure, and returns it.
  std::optional<Error> call(const char* tool, const json::Object& arguments,
                            const CallContext& context) const;
  bool has_store() const;
  void start_ready_jobs(const CallContext& context);
  void run(const sql_metrics::Schedule::Job& job, const CallContext& context);

  const Settings& settings_;
  Assembly& assembly_;
  snapshots::Attempts attempts_;
  sql_metrics::Schedule schedule_;
  std::mutex mutex_;
  std::set<std::string> started_;            // The names of the jobs that the workers have.
  std::map<std::string, Backoff> backoffs_;  // By the name of the job.
  WorkerPool workers_;
  std::vector<std::jthread> threads_;  // Last: their end cancels what the workers run.
};

}  // namespace assay::app
