#include "features/snapshots/cubes.h"

#include <fmt/core.h>

#include <set>

#include "base/finally.h"
#include "base/log.h"
#include "base/time.h"
#include "features/snapshots/cube_checks.h"
#include "features/snapshots/thinning.h"
#include "features/snapshots/translation.h"
#include "query/warehouse/kept_policy.h"
#include "query/warehouse/private_tables.h"

namespace assay::snapshots {

Cubes::Cubes(store::Store& store, Definitions& definitions, Snapshots& snapshots,
             warehouse::Warehouse& warehouse, warehouse::Scratch& scratch, Retention retention)
    : definitions_(definitions),
      snapshots_(snapshots),
      warehouse_(warehouse),
      scratch_(scratch),
      retention_(retention),
      resolver_(definitions, snapshots, scratch),
      attempts_(store),
      job_locks_(store) {
  warehouse.resolve_with(std::bind_front(&Resolver::resolve, &resolver_));
}

std::string Cubes::job_of(const std::string& name, const std::string& database_role) const {
  return fmt::format("refresh {} {}", definitions_.key_of(Kind::kCube, name), database_role);
}

store::JobLocks::Lock Cubes::take_lock(const std::string& name, const CallContext& context) {
  return job_locks_.take("cube " + definitions_.key_of(Kind::kCube, name),
                         warehouse_.timed_for_background(context));
}

void Cubes::check_no_circle(const std::string& name, const warehouse::Admitted& query) const {
  std::vector<std::pair<std::string, std::string>> open;  // A table, and the way to it.
  for (const std::string& table : query.tables()) open.emplace_back(table, name);
  std::set<std::string> seen;
  while (!open.empty()) {
    auto [table, path] = std::move(open.back());
    open.pop_back();
    std::string_view cube = table;
    if (!consume(cube, "cubes.") || !seen.insert(table).second) continue;
    path.append(" -> ").append(cube);
    if (cube == name) {
      throw Error(ErrorCode::kInvalidArgument, "Circular reference between cubes: " + path + ".",
                  "A cube may read others, but not itself.");
    }
    const auto snapshot = snapshots_.at(std::string(cube), query.database_role());
    for (const std::string& next : snapshot.value_or(Snapshot()).source_tables)
      open.emplace_back(next, path);
  }
}

warehouse::Admitted Cubes::admit(const std::string& name, const Definition& definition,
                                 const CallContext& context) const {
  const warehouse::Source& front = warehouse_.source({});
  const sql::TableName table{std::string(sql::kCubesDatabase), name};
  if (snapshots_.roles_of(name).empty() && front.scope.permits(table.database) &&
      front.engine->has_table(table, warehouse_.timed(context))) {
    throw Error(
        ErrorCode::kInvalidArgument,
        fmt::format("The warehouse has a table {}, which this cube would hide.", table.text()),
        "Choose another name.");
  }
  warehouse::Admitted query = warehouse_.admit(definition.request(), context);
  if (query.admission().kind != guard::StatementKind::kSelect)
    throw Error(ErrorCode::kInvalidArgument, "A cube must be a SELECT.");
  check_no_circle(name, query);
  warehouse::check_common_view(warehouse_, query.origins(), "A cube", context);
  return query;
}

Cubes::Refreshed Cubes::copy(const std::string& name, const warehouse::Admitted& query,
                             const CallContext& context) {
  Snapshot snapshot{.table = warehouse::Scratch::snapshot_name(name),
                    .cube = name,
                    .database_role = query.database_role(),
                    .source = query.request().source};
  for (const std::string& table : query.tables()) {
    if (!warehouse::Scratch::is_snapshot(table.substr(table.find('.') + 1)))
      snapshot.source_tables.push_back(table);
  }
  snapshot.is_from_postgres =
      is_translation_source(warehouse_.source(snapshot.source).engine->dialect());
  for (const warehouse::RewrittenQuery::Snapshot& read : query.snapshots()) {
    if (snapshots_.at(read.cube.table, snapshot.database_role)
            .value_or(Snapshot())
            .is_from_postgres)
      snapshot.is_from_postgres = true;
  }
  snapshots_.announce(snapshot);
  warehouse::Copied copied =
      scratch_.keep_snapshot(snapshot.table, query, warehouse_.timed_for_background(context));
  snapshot.origin = resolver_.origin_of(warehouse_.source(snapshot.source), query, copied.columns,
                                        warehouse_.timed(context));
  snapshot.row_count = static_cast<std::int64_t>(copied.row_count);
  // One that cannot be read must not replace one that can.
  try {
    snapshot.columns =
        scratch_.reader()
            .engine->describe(scratch_.name_of(snapshot.table), warehouse_.timed(context))
            .columns;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kNotAllowed && error.code() != ErrorCode::kNotFound) throw;
    throw Error(ErrorCode::kNotAllowed, "The snapshot was made, but its readers could not read it.",
                fmt::format("Grant their account or database role SELECT on all new tables in {}.",
                            scratch_.reader().scope.scratch));
  }
  std::ranges::move(copied.caveats, std::back_inserter(copied.warnings));
  return {std::move(snapshot), std::move(copied.warnings)};
}

void Cubes::drop_retired(const std::string& name) {
  for (const std::string& table : snapshots_.out_of_service(name)) {
    scratch_.drop_snapshot(table, warehouse_.timed(CallContext()));
    snapshots_.forget(table);
  }
}

// Never throws: what it leaves is dropped after the next refresh.
void Cubes::tidy(const std::string& name, const CallContext& context) {
  try {
    std::vector<Snapshot> kept = snapshots_.of(name, context.database_role());
    const std::int64_t now = time_for_ages(kept, unix_milliseconds());
    // The one before the newest stays too: a query may be about to read it.
    while (kept.size() > 2 && (retention_.snapshots == 2 ||
                               now - kept[kept.size() - 2].taken_at > retention_.milliseconds)) {
      snapshots_.take_out_of_service(kept.back().table);
      kept.pop_back();
    }
    while (kept.size() > retention_.snapshots) {
      const auto spare = kept.begin() + static_cast<std::ptrdiff_t>(least_missed(kept, now));
      snapshots_.thin_out(*spare, *std::next(spare));
      kept.erase(spare);
    }
    drop_retired(name);
  } catch (const std::exception& error) {
    log::warn(fmt::format("An old snapshot of the cube {} stays for now. {}", name, error.what()));
  }
}

Cubes::Refreshed Cubes::define(const std::string& name, const Definition& definition,
                               std::int64_t previous, const std::string& source_ids,
                               const CallContext& context) {
  const auto job_lock = take_lock(name, context);
  const Finally tidying([&] { tidy(name, context); });
  std::optional<Snapshot> kept = snapshots_.at(name, context.database_role());
  const std::optional<Version> latest = definitions_.find(Kind::kCube, name);
  if (kept && (!latest || kept->version < definitions_.oldest_in_service(*latest) ||
               !Definition::read(latest->body).differs_only_in_dimensions(definition)))
    kept.reset();
  Refreshed made = kept ? Refreshed{*kept} : copy(name, admit(name, definition, context), context);
  std::vector<std::string> columns;
  columns.reserve(made.snapshot.columns.size());
  for (const auto& column : made.snapshot.columns) columns.push_back(column.name);
  check_dimensions(definition, columns);
  if (!definitions_.append(Kind::kCube, name, previous, definition.write(), context.caller()->id,
                           source_ids)) {
    throw Error(ErrorCode::kUnavailable, "Someone else changed the cube meanwhile.",
                "Read it with describe_cube, and edit it again.");
  }
  if (kept) return made;
  made.snapshot.version = previous + 1;
  snapshots_.put_in_service(made.snapshot);
  attempts_.record(job_of(name, context.database_role()));
  return made;
}

Cubes::Refreshed Cubes::refresh(std::string_view name, const CallContext& context) {
  const std::string cube = definitions_.get(Kind::kCube, name).name;
  const auto job_lock = take_lock(cube, context);
  return take_snapshot(cube, context);
}

Snapshot Cubes::refresh_if_behind(const std::string& name, const CallContext& context) {
  const auto job_lock = take_lock(name, context);
  const std::optional<Snapshot> newest = snapshots_.at(name, context.database_role());
  if (newest && fits_version_in_service(*newest, definitions_)) return *newest;
  return take_snapshot(name, context).snapshot;
}

Cubes::Refreshed Cubes::take_snapshot(const std::string& cube, const CallContext& context) {
  const Finally tidying([&] { tidy(cube, context); });
  const std::string job = job_of(cube, context.database_role());
  try {
    const Version version = definitions_.get(Kind::kCube, cube);
    Refreshed made = copy(cube, admit(cube, Definition::read(version.body), context), context);
    made.snapshot.version = version.number;
    snapshots_.put_in_service(made.snapshot);
    attempts_.record(job);
    return made;
  } catch (const Error& error) {
    // What fails under a view of the caller's own says nothing of the cube's health.
    if (error.code() != ErrorCode::kCancelled && warehouse::has_common_view(warehouse_, context))
      attempts_.record(job, error.what());
    const auto last = snapshots_.at(cube, context.database_role());
    throw Error(error.code(), fmt::format("The cube {} was not refreshed. {}", cube, error.what()),
                error.hint() + (last ? fmt::format(" The snapshot of {} stays in service.",
                                                   format_instant(last->taken_at))
                                     : ""));
  }
}

Attempts::Attempt Cubes::last_refresh(const std::string& name,
                                      const std::string& database_role) const {
  return attempts_.last(job_of(name, database_role));
}

std::size_t Cubes::drop_snapshots(const std::string& name, std::optional<std::int64_t> time,
                                  const std::optional<std::string>& database_role,
                                  const CallContext& context) {
  const auto job_lock = take_lock(name, context);
  std::size_t count = 0;
  for (const std::string& role : snapshots_.roles_of(name)) {
    if (database_role.value_or(role) != role) continue;
    const std::vector<Snapshot> kept = snapshots_.of(name, role);
    // From the oldest on, so that no instant is ever answered by the wrong one.
    for (std::size_t at = kept.size();
         at-- > 0 && (!time || (at > 0 && kept[at - 1].taken_at <= *time)); ++count)
      snapshots_.take_out_of_service(kept[at].table);
  }
  drop_retired(name);
  return count;
}

bool Cubes::is_readable(const Snapshot& snapshot, const CallContext& context) const {
  return scratch_.is_readable(snapshot.table, warehouse_.timed(context));
}

bool Cubes::may_read(const std::string& result_id, std::span<const std::string> tables,
                     const CallContext& context) const {
  // A result of format 6 has no origins once its snapshot is gone, so the cube's newest speaks too.
  const auto may_read_newest = [&](std::string_view table) {
    const auto newest = consume(table, "cubes.")
                            ? snapshots_.at(std::string(table), context.database_role())
                            : std::nullopt;
    return !newest || is_readable(*newest, context);
  };
  return warehouse_.may_still_read(
             warehouse::without_maker(warehouse_.receipts().origins(result_id)), context) &&
         std::ranges::all_of(tables, may_read_newest);
}

std::optional<Snapshot> Cubes::readable(const std::string& name, const CallContext& context) const {
  std::optional<Snapshot> snapshot = snapshots_.at(name, context.database_role());
  if (!snapshot || is_readable(*snapshot, context)) return snapshot;
  const warehouse::Origin copy{.source = scratch_.reader().name,
                               .tables = {scratch_.name_of(snapshot->table)}};
  warehouse::check_policy(warehouse_, {&copy, 1}, "The cube " + name, context);
  throw warehouse::private_table();
}

}  // namespace assay::snapshots
