#pragma once

#include <functional>
#include <string>

#include "platform/store/job_locks.h"
#include "platform/store/store.h"

namespace assay::snapshots {

// When each recurring job last ran, on any replica, and how that went. Thread-safe.
class Attempts {
 public:
  struct Attempt {
    std::int64_t at = 0;  // 0 for never.
    std::string error;
  };

  explicit Attempts(store::Store& store) : store_(store), job_locks_(store) {}

  Attempt last(const std::string& job) const;
  void record(const std::string& job, const std::string& error = {});

  // Runs `work` if `period` milliseconds have passed since the last attempt or that one failed, and
  // no one else is at it. A job that has never run counts from `since`. If `work` throws, or the
  // process dies, the job stays due.
  void run_if_due(const std::string& job, std::int64_t period, std::int64_t since,
                  const std::function<void()>& work);

 private:
  store::Store& store_;
  store::JobLocks job_locks_;
};

}  // namespace assay::snapshots
