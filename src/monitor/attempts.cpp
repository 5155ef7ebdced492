#include "monitor/attempts.h"

#include "base/time.h"

namespace assay::monitor {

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

bool Attempts::claim(const std::string& job, std::int64_t period, std::int64_t since) {
  const std::int64_t now = unix_milliseconds();
  const std::int64_t before = last(job).at;
  if (before == 0)
    store_.run("INSERT INTO attempts (job, at, error) VALUES ($1, $2, '') ON CONFLICT DO NOTHING",
               {job, since});
  if (now - (before == 0 ? since : before) < period) return false;
  return !store_
              .run("UPDATE attempts SET at = $3 WHERE job = $1 AND at = $2 RETURNING job",
                   {job, before == 0 ? since : before, now})
              .empty();
}

}  // namespace assay::monitor
