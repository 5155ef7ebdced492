#include "features/snapshots/attempts.h"

#include "base/time.h"
#include "features/snapshots/timeline.h"

namespace assay::snapshots {

Attempts::Attempt Attempts::last(const std::string& job) const {
  const auto found = store_.run("SELECT at, error FROM attempts WHERE job = $1", {job});
  return found.empty() ? Attempt() : Attempt{found.front().integer(0), found.front().text(1)};
}

void Attempts::record(const std::string& job, const std::string& error) {
  store_.run(
      "INSERT INTO attempts (job, at, error) VALUES ($1, $2, $3) "
      "ON CONFLICT (job) DO UPDATE SET at = $2, error = $3",
      {job, unix_milliseconds(), error});
}

void Attempts::run_if_due(const std::string& job, std::int64_t period, std::int64_t since,
                          const std::function<void()>& work) {
  if (last(job).at == 0)
    store_.run("INSERT INTO attempts (job, at, error) VALUES ($1, $2, '') ON CONFLICT DO NOTHING",
               {job, since});
  const auto is_due = [&] {
    const Attempt attempt = last(job);
    return !attempt.error.empty() || has_passed(period, attempt.at, unix_milliseconds());
  };
  const auto job_lock = is_due() ? job_locks_.try_take("job " + job) : nullptr;
  if (!job_lock || !is_due()) return;
  const std::int64_t start = unix_milliseconds();
  work();
  store_.run("UPDATE attempts SET at = $2 WHERE job = $1", {job, start});
}

}  // namespace assay::snapshots
