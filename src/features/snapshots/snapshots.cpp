#include "features/snapshots/snapshots.h"

#include "base/json_record.h"
#include "base/time.h"
#include "features/snapshots/cube_checks.h"
#include "features/snapshots/timeline.h"

namespace assay::snapshots {
namespace {

std::optional<Snapshot> first_of(std::vector<Snapshot> found) {
  if (found.empty()) return std::nullopt;
  return std::move(found.front());
}

std::vector<std::string> texts_of(const std::vector<store::Record>& records) {
  std::vector<std::string> texts;
  texts.reserve(records.size());
  for (const store::Record& record : records) texts.push_back(record.text(0));
  return texts;
}

}  // namespace

std::vector<Snapshot> Snapshots::select(std::string_view condition,
                                        store::Parameters parameters) const {
  std::vector<Snapshot> found;
  for (const store::Record& record : store_.run(
           "SELECT scratch_table, cube_name, database_role, taken_at, version, facts, thinned_from "
           "FROM snapshots AS own WHERE taken_at > 0 AND " +
               std::string(condition),
           parameters)) {
    const auto facts = json::Record::parse(record.text(5));
    found.push_back({record.text(0),
                     Definitions::name_in(record.text(1)),
                     record.text(2),
                     record.integer(3),
                     record.integer(4),
                     facts.integer("rows"),
                     {},
                     facts.text("source"),
                     facts.texts("tables"),
                     facts.truth("is_from_postgres"),
                     facts["origin"],
                     record.integer(6)});
    for (const json::Value& column : facts.list("columns"))
      found.back().columns.push_back(
          {std::string(json::text_of(column.at(0))), std::string(json::text_of(column.at(1)))});
  }
  return found;
}

std::optional<Snapshot> Snapshots::at(const std::string& cube, const std::string& database_role,
                                      std::optional<std::int64_t> call_began) const {
  const std::string key = key_of(cube);
  const std::int64_t now = unix_milliseconds();
  // A time after now is from a clock that was ahead, and says nothing of when the snapshot came.
  return first_of(
      select("cube_name = $1 AND database_role = $2 AND (taken_at <= $3 OR taken_at > $4) "
             "ORDER BY ordinal DESC LIMIT 1",
             {key, database_role, call_began.value_or(now), now}));
}

std::optional<Snapshot> Snapshots::as_of(const std::string& cube, const std::string& database_role,
                                         std::int64_t instant) const {
  const auto records = store_.run(
      "SELECT scratch_table, taken_at FROM snapshots WHERE cube_name = $1 AND database_role = $2 "
      "AND taken_at > 0 ORDER BY ordinal",
      {key_of(cube), database_role});
  std::vector<std::int64_t> times;
  times.reserve(records.size());
  for (const store::Record& record : records) times.push_back(record.integer(1));
  const auto found = newest_at(times, instant, unix_milliseconds(), "snapshot of the cube " + cube);
  return found ? in_table(records[*found].text(0)) : std::nullopt;
}

std::optional<Snapshot> Snapshots::in_table(const std::string& table) const {
  return first_of(select("scratch_table = $1", {table}));
}

std::vector<Snapshot> Snapshots::of(const std::string& cube,
                                    const std::string& database_role) const {
  return select("cube_name = $1 AND database_role = $2 ORDER BY ordinal DESC",
                {key_of(cube), database_role});
}

std::vector<Snapshot> Snapshots::current(const std::string& database_role) const {
  std::vector<Snapshot> found;
  for (const auto& [key, name] : definitions_.names_by_key(Kind::kCube)) {
    std::ranges::move(select("cube_name = $1 AND database_role = $2 ORDER BY ordinal DESC LIMIT 1",
                             {key, database_role}),
                      std::back_inserter(found));
  }
  std::ranges::sort(found, {}, &Snapshot::cube);
  return found;
}

std::vector<std::string> Snapshots::roles_of(const std::string& cube) const {
  return texts_of(store_.run(
      "SELECT DISTINCT database_role FROM snapshots WHERE cube_name = $1 AND taken_at > 0",
      {key_of(cube)}));
}

std::optional<Snapshot> Snapshots::catch_up(const std::string& cube,
                                            const CallContext& context) const {
  const Declaration* declaration = definitions_.declared(Kind::kCube, cube);
  if (declaration == nullptr) return std::nullopt;
  std::optional<Snapshot> newest = at(declaration->name, context.database_role());
  const bool is_behind =
      newest ? !fits_version_in_service(*newest, definitions_) : context.database_role().empty();
  if (is_behind) return copier_(*declaration, context);
  return newest;
}

void Snapshots::try_to_catch_up(const std::string& cube, const CallContext& context) const {
  try {
    catch_up(cube, context);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kCancelled) throw;
  }
}

void Snapshots::announce(const Snapshot& snapshot) {
  store_.run_durably(
      "INSERT INTO snapshots (scratch_table, cube_name, database_role, taken_at, version, facts) "
      "VALUES ($1, $2, $3, 0, 0, '')",
      {snapshot.table, key_of(snapshot.cube), snapshot.database_role});
}

void Snapshots::put_in_service(Snapshot& snapshot) {
  json::Array columns;
  for (const engine::ColumnDescription& column : snapshot.columns)
    columns.push_back(json::strings(std::array{column.name, column.type}));
  // Users' stores hold this shape: add to it, and never rename.
  const json::Object facts = {
      {"rows", snapshot.row_count}, {"columns", std::move(columns)},
      {"source", snapshot.source},  {"is_from_postgres", snapshot.is_from_postgres},
      {"origin", snapshot.origin},  {"tables", json::strings(snapshot.source_tables)}};
  snapshot.taken_at =
      time_after(at(snapshot.cube, snapshot.database_role).value_or(Snapshot()).taken_at);
  store_.run_durably(
      "UPDATE snapshots SET taken_at = $2, version = $3, facts = $4, ordinal = (SELECT "
      "MAX(ordinal) + 1 FROM snapshots AS other WHERE other.cube_name = snapshots.cube_name) "
      "WHERE scratch_table = $1",
      {snapshot.table, snapshot.taken_at, snapshot.version, json::write(facts)});
}

void Snapshots::take_out_of_service(const std::string& table) {
  store_.run_durably("UPDATE snapshots SET taken_at = 0 WHERE scratch_table = $1", {table});
}

void Snapshots::thin_out(const Snapshot& snapshot, const Snapshot& older) {
  store_.run("UPDATE snapshots SET thinned_from = $2 WHERE scratch_table = $1 AND thinned_from = 0",
             {older.table, snapshot.taken_at});
  take_out_of_service(snapshot.table);
}

std::vector<std::string> Snapshots::out_of_service(const std::string& cube) const {
  return texts_of(store_.run(
      "SELECT scratch_table FROM snapshots WHERE cube_name = $1 AND taken_at = 0", {key_of(cube)}));
}

void Snapshots::forget(const std::string& table) {
  store_.run("DELETE FROM snapshots WHERE scratch_table = $1", {table});
}

}  // namespace assay::snapshots
