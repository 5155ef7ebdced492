#include "features/sql_metrics/schedule.h"

#include <fmt/core.h>

#include "base/time.h"
#include "features/snapshots/timeline.h"

namespace assay::sql_metrics {

std::optional<std::string> failed_input(const std::string& metric, const std::string& database_role,
                                        const snapshots::Definitions& definitions,
                                        const snapshots::Cubes& cubes,
                                        const warehouse::Warehouse& warehouse) {
  for (const auto& [kind, name] :
       with_inputs({{snapshots::Kind::kMetric, metric}}, definitions, warehouse)) {
    if (kind != snapshots::Kind::kCube || cubes.last_refresh(name, database_role).error.empty())
      continue;
    if (const auto cube = definitions.find(kind, name);
        cube && cube->body.integer("every_minutes") > 0)
      return fmt::format("It reads the cube {}, whose last refresh failed.", name);
  }
  return std::nullopt;
}

std::vector<Schedule::Job> Schedule::jobs() const {
  std::vector<Job> all;
  // A process with no source can read stored work, but would take the job only to fail it.
  const auto can_run = [&, &ids = definitions_.source_ids()](const snapshots::Version& version) {
    return !ids.is_bare() || version.source_ids == ids.id_of({});
  };
  for (const snapshots::Version& cube : definitions_.all(snapshots::Kind::kCube)) {
    std::vector<std::string> roles = cubes_.snapshots().roles_of(cube.name);
    // A declared cube's history begins even if nobody reads it.
    if (definitions_.declared(snapshots::Kind::kCube, cube.name) != nullptr && !contains(roles, ""))
      roles.emplace_back();
    for (const std::string& role : roles) {
      // An edit makes a snapshot for its author's role alone.
      const bool is_behind =
          cubes_.snapshots().at(cube.name, role).value_or(snapshots::Snapshot()).version <
          definitions_.oldest_in_service(cube);
      const std::int64_t minutes = is_behind ? 1 : cube.body.integer("every_minutes");
      if (minutes > 0 && can_run(cube))
        all.push_back({{snapshots::Kind::kCube, cube.name},
                       role,
                       cubes_.job_of(cube.name, role),
                       minutes * snapshots::kMinute,
                       cube.created_at});
    }
  }
  for (const snapshots::Version& metric : definitions_.all(snapshots::Kind::kMetric)) {
    if (const std::int64_t minutes = metric.body.integer("every_minutes");
        minutes > 0 && can_run(metric))
      all.push_back({{snapshots::Kind::kMetric, metric.name},
                     "",
                     "observe " + definitions_.key_of(snapshots::Kind::kMetric, metric.name),
                     minutes * snapshots::kMinute,
                     /*since=*/1});
  }
  return all;
}

std::set<Name> Schedule::inputs_of(const Name& subject) const {
  return with_inputs({subject}, definitions_, warehouse_);
}

bool Schedule::is_in_scope(const Name& name, const std::string& database_role) const {
  if (name.first != snapshots::Kind::kCube) return true;
  const auto snapshot = cubes_.snapshots().at(name.second, database_role);
  // A snapshot of an earlier version does not tell what the cube now reads.
  const snapshots::Version latest =
      definitions_.find(snapshots::Kind::kCube, name.second).value_or(snapshots::Version());
  if (!snapshot || snapshot->version < definitions_.oldest_in_service(latest)) return true;
  // With `using`, its tables are those of several sources, and only a refresh can judge them.
  if (!latest.body.object("using").empty()) return true;
  const warehouse::Source* source = warehouse_.find_source(snapshot->source);
  return source == nullptr ||
         std::ranges::all_of(
             warehouse::origin_of_tables(snapshot->source, snapshot->source_tables).tables,
             [&](const sql::TableName& table) {
               return table.database == sql::kCubesDatabase ||
                      source->scope.permits(table.database);
             });
}

std::vector<Schedule::Job> Schedule::ready() {
  const std::vector<Job> all = jobs();
  std::map<std::string, snapshots::Attempts::Attempt> last_runs;
  for (const Job& job : all) last_runs[job.name] = attempts_.last(job.name);
  const std::int64_t now = unix_milliseconds();
  const auto due_at = [&](const Job& job) {
    const snapshots::Attempts::Attempt& attempt = last_runs[job.name];
    const std::int64_t last = attempt.at == 0 ? job.since : attempt.at;
    return !attempt.error.empty() || snapshots::is_ahead(last, now) ? 0 : last + job.period;
  };

  std::vector<Job> found;
  std::map<std::string, std::int64_t> waiting;
  for (const Job& job : all) {
    if (due_at(job) > now) continue;
    const std::set<Name> inputs = inputs_of(job.subject);
    const auto may_read = [&](const Name& input) { return is_in_scope(input, job.database_role); };
    if (!std::ranges::all_of(inputs, may_read)) continue;
    // A job waits for the refreshes that were near when it was first found due. If it waited for
    // those that are near now, a cube that is refreshed without pause would hold it for ever.
    const std::int64_t found_due = std::min(now, found_due_.emplace(job.name, now).first->second);
    const auto comes_first = [&](const Job& other) {
      const std::int64_t soon =
          last_runs[job.name].at <= 1 ? 0 : std::min(job.period, other.period) / 2;
      return other.subject.first == snapshots::Kind::kCube &&
             other.database_role == job.database_role && inputs.contains(other.subject) &&
             due_at(other) <= found_due + soon && !inputs_of(other.subject).contains(job.subject);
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

}  // namespace assay::sql_metrics
