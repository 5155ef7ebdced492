#include "monitor/cubes/resolver.h"

#include <fmt/core.h>

#include "base/time.h"
#include "monitor/cubes/clock.h"
#include "monitor/instant.h"

namespace assay::monitor {
namespace {

using sql::kCubesDatabase;
using warehouse::Source;

// Spares nearly every query a second pass of the lexer.
bool may_read_cubes(std::string_view sql, const std::string& database) {
  const auto is_same = [](char written, char lower) { return (written | ' ') == lower; };
  return database == kCubesDatabase ||
         !std::ranges::search(sql, std::string_view("cube"), is_same).empty();
}

// Makes cubes.orders.amount, and orders.amount, find the table under its new name.
bool qualify_by_alias(const SqlText& text, const std::string& cube, Edits* edits) {
  bool is_used = false;
  for (std::size_t position = 0; position < text.tokens().size(); ++position) {
    if (!equals_ignoring_case(text.at(position).name, cube) || !text.at(position + 1).is("."))
      continue;
    is_used = true;
    if (edits != nullptr && text.at(position - 1).is(".") &&
        equals_ignoring_case(text.at(position - 2).name, kCubesDatabase))
      edits->replace(text.between(position - 2, position - 1), "");
  }
  return is_used;
}

// ClickHouse takes these casts, and drops the fraction.
void refuse_bare_decimals(const SqlText& text) {
  for (std::size_t position = 1; position < text.tokens().size(); ++position) {
    if (!text.at(position).is_any({"numeric", "decimal"}) || text.at(position + 1).is("(") ||
        !text.at(position - 1).is_any({"::", "as"}))
      continue;
    throw Error(ErrorCode::kInvalidSql,
                "Cubes are read by ClickHouse here, where a cast to numeric drops the fraction.",
                "Cast to numeric(38, 10) or to double precision. With ASSAY_SCRATCH_URL, cubes "
                "are kept in PostgreSQL.");
  }
}

}  // namespace

std::vector<TableUse> Resolver::cube_uses(const SqlText& text, const std::string& database) const {
  std::vector<TableUse> uses = text.table_uses();
  std::map<std::string, bool> is_cube;
  std::erase_if(uses, [&](TableUse& use) {
    const bool is_bare = use.name.database.empty();
    if (!equals_ignoring_case(is_bare ? database : use.name.database, kCubesDatabase) ||
        (is_bare && text.defines(use.name.table)))
      return true;
    use.name = {std::string(kCubesDatabase), to_lower(use.name.table)};
    const auto [known, is_new] = is_cube.try_emplace(use.name.table);
    if (is_new) known->second = definitions_.find(Kind::kCube, use.name.table).has_value();
    return !known->second;
  });
  return uses;
}

const Source& Resolver::runner_of(const Source& asked, std::string_view sql,
                                  const std::string& database) const {
  if (&asked == &reader() || !may_read_cubes(sql, database)) return asked;
  const SqlText text(sql, asked.engine->dialect());
  return cube_uses(text, database).empty() && !names_snapshot(text) ? asked : reader();
}

// As a receipt of the past does.
bool Resolver::names_snapshot(const SqlText& text) const {
  return std::ranges::any_of(text.table_uses(),
                             [&](const TableUse& use) { return is_snapshot(reader(), use.name); });
}

// A warehouse may have a schema of that name too.
void Resolver::check_unknown_cubes(const Source& asked, const SqlText& text,
                                   const Control& control) const {
  for (const TableUse& use : text.table_uses()) {
    if (use.name.database != kCubesDatabase || definitions_.find(Kind::kCube, use.name.table))
      continue;
    if (!asked.scope.permits(kCubesDatabase) || !asked.engine->has_table(use.name, control)) {
      if (definitions_.count(Kind::kCube) > 0)
        throw definitions_.missing(Kind::kCube, use.name.table);
    }
  }
}

Snapshot Resolver::snapshot_at(const std::string& cube, std::optional<std::int64_t> time,
                               const Control& control) const {
  const std::string& role = control.database_role();
  if (auto snapshot = snapshots_.at(cube, role, time.value_or(INT64_MAX)))
    return std::move(*snapshot);
  const std::vector<Snapshot> kept = snapshots_.of(cube, role);
  if (kept.empty()) {
    throw Error(ErrorCode::kNotFound,
                fmt::format("The cube {} has no snapshot{}.", cube,
                            role.empty() ? "" : " for your database role"),
                "An admin can make one with refresh_cube.");
  }
  throw Error(
      ErrorCode::kNotFound,
      fmt::format("No snapshot of the cube {} is as old as {}, so as_of cannot be answered.", cube,
                  format_instant(time.value_or(0))),
      fmt::format("Its oldest is of {}.", format_instant(kept.back().taken_at)))
      .about("as_of");
}

bool Resolver::is_snapshot(const Source& source, const sql::TableName& table) const {
  return &source == &reader() && table.database == source.scope.scratch &&
         warehouse::Scratch::is_snapshot(table.table);
}

void Resolver::check_past(const Source& source, const guard::Admission& admission,
                          std::int64_t time) const {
  const auto refuse = [](const std::string& what) {
    throw Error(ErrorCode::kInvalidArgument,
                what + " keeps no snapshots, so as_of cannot be answered.",
                "Only cubes do: see list_cubes. Or leave as_of out, and filter by a date column.")
        .about("as_of");
  };
  bool has_snapshot = false;
  for (const sql::TableName& table : admission.tables) {
    if (sql::is_constant_table(table)) continue;
    const auto snapshot =
        is_snapshot(source, table) ? snapshots_.in_table(table.table) : std::nullopt;
    if (!snapshot || snapshot->taken_at > time) refuse(table.text());
    has_snapshot = true;
  }
  // Without a table, a function is all that it could read, and no function has a past.
  if (!has_snapshot || admission.reads_catalog) refuse("What this statement reads");
}

void Resolver::check_cubes_alone(const guard::Admission& admission) const {
  for (const sql::TableName& table : admission.tables) {
    if (is_snapshot(reader(), table) || sql::is_constant_table(table)) continue;
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("Cubes are kept in the source {}, so they cannot be joined with {}.",
                            reader().name, table.table),
                "Make a cube of that table too, or set ASSAY_SCRATCH_URL to keep cubes in the "
                "warehouse.");
  }
}

std::optional<warehouse::Detour> Resolver::resolve(const Source& asked,
                                                   const warehouse::QueryRequest& request,
                                                   const Control& control) const {
  if (request.as_of.empty() && !may_read_cubes(request.sql, request.database)) return std::nullopt;
  const std::optional<std::int64_t> past = read_instant("as_of", request.as_of);
  const SqlText text(request.sql, asked.engine->dialect());
  check_unknown_cubes(asked, text, control);
  const std::vector<TableUse> uses = cube_uses(text, request.database);
  const bool reads_cubes = !uses.empty() || names_snapshot(text);
  if (!reads_cubes && !past) return std::nullopt;

  const Source& source = reads_cubes ? reader() : asked;
  const engine::Dialect& dialect = source.engine->dialect();
  const bool is_moved = &source != &asked;
  const bool changes_dialect = &dialect != &asked.engine->dialect();
  if (changes_dialect && request.compiled) {
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("The model reads a cube, and cubes are in the source {}.", source.name),
                fmt::format("Set ASSAY_MODELS_SOURCE to {}.", source.name));
  }
  if (changes_dialect && !is_postgres(dialect)) refuse_bare_decimals(text);

  warehouse::Detour detour{
      .source = &source,
      .database = is_moved || request.database == kCubesDatabase ? "" : request.database};
  Edits edits(request.sql);
  std::map<std::string, sql::TableName> tables;
  for (const TableUse& use : uses) {
    const std::string& cube = use.name.table;
    const bool is_first = !tables.contains(cube);
    if (is_first) {
      const Snapshot snapshot = snapshot_at(cube, past ? past : request.cubes_at, control);
      tables[cube] = scratch_.name_of(snapshot.table);
      detour.snapshots.push_back({use.name, snapshot.taken_at});
    }
    const bool needs_alias = qualify_by_alias(text, cube, is_first ? &edits : nullptr);
    edits.replace(
        use.text,
        fmt::format("{}.{}{}", quote_name(tables[cube].database, dialect), tables[cube].table,
                    needs_alias && use.lacks_alias ? " AS " + quote_name(cube, dialect) : ""));
  }
  if (past) stop_clock(text, dialect, *past, edits);
  detour.sql = edits.apply();

  detour.review = [=, this, &source, &dialect](guard::Admission& admission) {
    if (past) check_past(source, admission, *past);
    if (is_moved) check_cubes_alone(admission);
    std::vector<std::string>& warnings = admission.warnings;
    for (const auto& [cube, table] : tables) {
      for (std::string& warning : warnings)
        warning = replace_all(warning, table.text(), "cubes." + cube);
    }
    if (changes_dialect)
      warnings.push_back(fmt::format("Cubes are in the source {}, so this ran as {} SQL.",
                                     source.name, dialect.name()));
    if (past > unix_milliseconds())
      warnings.emplace_back("as_of is in the future, so the newest snapshots answered.");
  };
  return detour;
}

}  // namespace assay::monitor
