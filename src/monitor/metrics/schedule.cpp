#include "monitor/metrics/schedule.h"

#include "base/time.h"
#include "monitor/timeline.h"

namespace assay::monitor {

std::vector<Schedule::Job> Schedule::jobs() const {
  std::vector<Job> all;
  // A process with no source can read stored work, but would take the job only to fail it.
  const auto can_run = [&, &ids = definitions_.source_ids()](const Version& version) {
    return !ids.is_bare() || version.source_ids == ids.id_of({});
  };
  for (const Version& cube : definitions_.all(Kind::kCube)) {
    for (const std::string& role : cubes_.snapshots().roles_of(cube.name)) {
      // An edit makes a snapshot for its author's role alone.
      const bool is_behind =
          cubes_.snapshots().at(cube.name, role).value_or(Snapshot()).version < cube.number;
      const std::int64_t minutes = is_behind ? 1 : cube.body.integer("every_minutes");
      if (minutes > 0 && can_run(cube))
        all.push_back({{Kind::kCube, cube.name},
                       role,
                       cubes_.job_of(cube.name, role),
                       minutes * kMinute,
                       cube.created_at});
    }
  }
  for (const Version& metric : definitions_.all(Kind::kMetric)) {
    if (const std::int64_t minutes = metric.body.integer("every_minutes");
        minutes > 0 && can_run(metric))
      all.push_back({{Kind::kMetric, metric.name},
                     "",
                     "observe " + definitions_.key_of(Kind::kMetric, metric.name),
                     minutes * kMinute,
                     /*since=*/1});
  }
  return all;
}

std::set<Name> Schedule::inputs_of(const Name& subject) const {
  std::set<Name> inputs;
  for (std::vector<Name> open = {subject}; !open.empty();) {
    const auto version = definitions_.find(open.back().first, open.back().second);
    open.pop_back();
    if (!version) continue;
    for (const Name& read : read_by(Definition::read(version->body), warehouse_)) {
      if (inputs.insert(read).second) open.push_back(read);
    }
  }
  return inputs;
}

std::vector<Schedule::Job> Schedule::ready() {
  const std::vector<Job> all = jobs();
  std::map<std::string, std::int64_t> last_runs;
  for (const Job& job : all) last_runs[job.name] = attempts_.last(job.name).at;
  const std::int64_t now = unix_milliseconds();
  const auto due_at = [&](const Job& job) {
    const std::int64_t last = last_runs[job.name] == 0 ? job.since : last_runs[job.name];
    return is_ahead(last, now) ? 0 : last + job.period;
  };

  std::vector<Job> found;
  std::map<std::string, std::int64_t> waiting;
  for (const Job& job : all) {
    if (due_at(job) > now) continue;
    // It counts from then and not from now, or a cube that is always due would hold it for ever.
    const std::int64_t found_due = std::min(now, found_due_.emplace(job.name, now).first->second);
    const std::set<Name> inputs = inputs_of(job.subject);
    const auto comes_first = [&](const Job& other) {
      const std::int64_t soon =
          last_runs[job.name] <= 1 ? 0 : std::min(job.period, other.period) / 2;
      return other.subject.first == Kind::kCube && other.database_role == job.database_role &&
             inputs.contains(other.subject) && due_at(other) <= found_due + soon &&
             !inputs_of(other.subject).contains(job.subject);
    };
    if (std::ranges::any_of(all, comes_first)) {
      waiting[job.name] = found_due;
    } else {
      found.push_back(job);
    }
  }
  found_due_ = std::move(waiting);
  return found;
}

}  // namespace assay::monitor
