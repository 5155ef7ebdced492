#include "monitor/cubes/snapshots.h"

#include "base/json_record.h"
#include "base/time.h"

namespace assay::monitor {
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
  for (const store::Record& record :
       store_.run("SELECT scratch_table, cube_name, database_role, taken_at, version, facts "
                  "FROM snapshots AS own WHERE taken_at > 0 AND " +
                      std::string(condition),
                  parameters)) {
    const auto facts = json::Record::parse(record.text(5));
    found.push_back({record.text(0),
                     record.text(1),
                     record.text(2),
                     record.integer(3),
                     record.integer(4),
                     facts.integer("rows"),
                     {},
                     facts.text("source"),
                     facts.texts("tables"),
                     facts.truth("is_from_postgres"),
                     facts["origin"]});
    for (const json::Value& column : facts.list("columns"))
      found.back().columns.push_back(
          {std::string(json::text_of(column.at(0))), std::string(json::text_of(column.at(1)))});
  }
  return found;
}

std::optional<Snapshot> Snapshots::at(const std::string& cube, const std::string& database_role,
                                      std::int64_t time) const {
  return first_of(select(
      "cube_name = $1 AND database_role = $2 AND taken_at <= $3 ORDER BY taken_at DESC LIMIT 1",
      {cube, database_role, time}));
}

std::optional<Snapshot> Snapshots::in_table(const std::string& table) const {
  return first_of(select("scratch_table = $1", {table}));
}

std::vector<Snapshot> Snapshots::of(const std::string& cube,
                                    const std::string& database_role) const {
  return select("cube_name = $1 AND database_role = $2 ORDER BY taken_at DESC",
                {cube, database_role});
}

std::vector<Snapshot> Snapshots::current(const std::string& database_role) const {
  std::vector<Snapshot> found = select(
      "database_role = $1 AND taken_at = (SELECT MAX(taken_at) FROM snapshots "
      "WHERE cube_name = own.cube_name AND database_role = $1)",
      {database_role});
  std::ranges::sort(found, {}, &Snapshot::cube);
  return found;
}

std::vector<std::string> Snapshots::roles_of(const std::string& cube) const {
  return texts_of(store_.run(
      "SELECT DISTINCT database_role FROM snapshots WHERE cube_name = $1 AND taken_at > 0",
      {cube}));
}

void Snapshots::announce(const Snapshot& snapshot) {
  store_.run_durably(
      "INSERT INTO snapshots (scratch_table, cube_name, database_role, taken_at, version, facts) "
      "VALUES ($1, $2, $3, 0, 0, '')",
      {snapshot.table, snapshot.cube, snapshot.database_role});
}

void Snapshots::put_in_service(Snapshot& snapshot) {
  json::Array columns;
  for (const engine::ColumnDescription& column : snapshot.columns)
    columns.push_back(json::strings(std::array{column.name, column.type}));
  // Users' stores hold this shape: add to it, and never rename.
  const json::Object facts = {{"rows", snapshot.row_count},
                              {"columns", std::move(columns)},
                              {"source", snapshot.source},
                              {"is_from_postgres", snapshot.is_from_postgres},
                              {"origin", snapshot.origin},
                              {"tables", json::strings(snapshot.source_tables)}};
  const std::optional<Snapshot> latest = at(snapshot.cube, snapshot.database_role);
  snapshot.taken_at = std::max(unix_milliseconds(), latest ? latest->taken_at + 1 : 0);
  store_.run_durably(
      "UPDATE snapshots SET taken_at = $2, version = $3, facts = $4 WHERE scratch_table = $1",
      {snapshot.table, snapshot.taken_at, snapshot.version, json::write(facts)});
}

void Snapshots::take_out_of_service(const std::string& table) {
  store_.run_durably("UPDATE snapshots SET taken_at = 0 WHERE scratch_table = $1", {table});
}

std::vector<std::string> Snapshots::out_of_service(const std::string& cube) const {
  return texts_of(store_.run(
      "SELECT scratch_table FROM snapshots WHERE cube_name = $1 AND taken_at = 0", {cube}));
}

void Snapshots::forget(const std::string& table) {
  store_.run("DELETE FROM snapshots WHERE scratch_table = $1", {table});
}

}  // namespace assay::monitor
