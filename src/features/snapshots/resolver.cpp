#include "features/snapshots/resolver.h"

#include <fmt/core.h>

#include <set>

#include "base/calendar/instant.h"
#include "base/time.h"
#include "features/snapshots/clock.h"
#include "features/snapshots/origin.h"
#include "features/snapshots/translation.h"
#include "query/engine/postgres/dialect.h"

namespace assay::snapshots {
namespace {

using sql::kCubesDatabase;
using warehouse::Source;

// Spares nearly every query a second pass of the lexer.
bool may_read_cubes(std::string_view sql, const std::string& database) {
  const auto is_same = [](char written, char lower) { return (written | ' ') == lower; };
  return database == kCubesDatabase ||
         !std::ranges::search(sql, std::string_view("cube"), is_same).empty();
}

// A receipt names the source that ran it, which may not have the dialect of its SQL.
sql::SqlText read_text(std::string_view sql, const engine::Dialect& dialect) {
  return {sql, is_translation_target(dialect) &&
                       sql.find_first_of("\\$~#") != std::string_view::npos && may_be_postgres(sql)
                   ? engine::postgres::dialect()
                   : dialect};
}

// Gives `rewritten` its SQL and its translation, unless the statement is only ClickHouse's.
// Returns the end of the sentence that tells the caller how it ran.
std::string try_translation(const warehouse::QueryRequest& request, const sql::SqlText& text,
                            sql::Edits edits, std::optional<std::int64_t> past,
                            std::span<const Snapshot> snapshots, const std::string& database,
                            warehouse::RewrittenQuery& rewritten) {
  // A model's SQL is written in the dialect of the source that runs it.
  if (request.compiled) return {};
  if (!request.inputs.empty()) return ", with ClickHouse's meaning throughout, since it has using";
  std::string rejection;
  const auto untranslated = [&] {
    return rejection.empty() ? "" : ", with ClickHouse's meaning throughout, since " + rejection;
  };
  if (!may_be_postgres(request.sql, rejection)) return untranslated();
  if (past) stop_clock(text, request.params, engine::postgres::dialect(), *past, edits);
  rewritten.sql = edits.apply();
  auto translation = translate(rewritten.sql, request.params, snapshots, database, rejection);
  if (!translation) return untranslated();
  rewritten.translation = {std::move(translation->sql)};
  for (auto& column : translation->columns)
    rewritten.translation->column_names.push_back(std::move(column.name));
  return fmt::format(
      ", with PostgreSQL's meaning{}",
      translation->keeps_fraction
          ? ", except that / of integers keeps its fraction: 7 / 2 is 3.5, and div(7, 2) is 3"
          : "");
}

// Makes cubes.orders.amount, and orders.amount, find the table under its new name.
bool qualify_by_alias(const sql::SqlText& text, const std::string& cube, sql::Edits& edits) {
  bool is_used = false;
  for (std::size_t position = 0; position < text.tokens().size(); ++position) {
    if (!equals_ignoring_case(text.at(position).name, cube) || !text.at(position + 1).is("."))
      continue;
    is_used = true;
    if (text.at(position - 1).is(".") &&
        equals_ignoring_case(text.at(position - 2).name, kCubesDatabase))
      edits.replace(text.between(position - 2, position - 1), "");
  }
  return is_used;
}

// Each case in which another snapshot answers than the one that was in service at `instant`.
void tell_of_stand_ins(std::span<const Snapshot> snapshots, std::int64_t instant,
                       std::vector<std::string>& warnings) {
  if (instant > unix_milliseconds())
    warnings.emplace_back("as_of is in the future, so the newest snapshots answered.");
  for (const Snapshot& snapshot : snapshots) {
    if (snapshot.thinned_from == 0 || instant < snapshot.thinned_from) continue;
    warnings.push_back(
        fmt::format("The older snapshots of cubes.{} are thinned out, so these are its rows of {}.",
                    snapshot.cube, format_instant(snapshot.taken_at)));
  }
}

}  // namespace

std::vector<sql::TableUse> Resolver::cube_uses(const sql::SqlText& text,
                                               const std::string& database) const {
  std::vector<sql::TableUse> uses = text.table_uses();
  std::map<std::string, bool> is_cube;
  std::erase_if(uses, [&](sql::TableUse& use) {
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

bool Resolver::may_translate(std::span<const Snapshot> snapshots) const {
  return is_translation_target(reader().engine->dialect()) &&
         std::ranges::any_of(snapshots, &Snapshot::is_from_postgres);
}

const engine::Dialect& Resolver::dialect_for(const Source& asked, std::string_view sql,
                                             const std::string& database) const {
  const engine::Dialect& own = asked.engine->dialect();
  if (!may_read_cubes(sql, database)) return own;
  const sql::SqlText text = read_text(sql, own);
  const std::vector<sql::TableUse> uses = cube_uses(text, database);
  std::vector<Snapshot> snapshots = snapshots_named(text);
  if (uses.empty() && snapshots.empty()) return own;
  sql::Edits edits(sql);
  // Every role's snapshots have the same columns, but for an edit that they have yet to follow.
  const auto newest = [&](const std::string& cube) {
    snapshots_.try_to_catch_up(cube, {});
    const std::vector<std::string> roles = snapshots_.roles_of(cube);
    return snapshots_.at(cube, roles.empty() ? "" : roles.front()).value_or(Snapshot{cube, cube});
  };
  std::ranges::move(replace_cubes(text, uses, newest, edits), std::back_inserter(snapshots));
  return may_translate(snapshots) &&
                 takes_translation(edits.apply(), snapshots, reader().scope.scratch)
             ? engine::postgres::dialect()
             : reader().engine->dialect();
}

json::Value Resolver::origin_of(const Source& source, const warehouse::Admitted& query,
                                std::span<const engine::Column> columns,
                                const CallContext& context) const {
  if (!is_translation_target(reader().engine->dialect())) return nullptr;
  if (is_translation_source(source.engine->dialect()))
    return ask_origin(source, query, columns, context);
  std::vector<Snapshot> snapshots;
  for (const sql::TableName& table : query.admission().tables) {
    if (auto snapshot =
            is_snapshot(source, table) ? snapshots_.in_table(table.table) : std::nullopt)
      snapshots.push_back(std::move(*snapshot));
  }
  if (!may_translate(snapshots)) return nullptr;
  const warehouse::QueryRequest& request = query.request();
  const Snapshot& first = *std::ranges::find_if(snapshots, &Snapshot::is_from_postgres);
  // A statement with `using` is never translated.
  if (!request.inputs.empty()) return inherit_origin(first, {});
  const sql::SqlText text = read_text(request.sql, source.engine->dialect());
  sql::Edits edits(request.sql);
  const auto read = [&](const std::string& cube) {
    const auto found = std::ranges::find(snapshots, cube, &Snapshot::cube);
    return found == snapshots.end() ? Snapshot{cube, cube} : *found;
  };
  replace_cubes(text, cube_uses(text, std::string(kCubesDatabase)), read, edits);
  std::string rejection;
  const auto translation =
      translate(edits.apply(), request.params, snapshots, source.scope.scratch, rejection);
  return inherit_origin(first, translation.value_or(sql::translation::Translation()).columns);
}

std::vector<Snapshot> Resolver::snapshots_named(const sql::SqlText& text) const {
  std::vector<Snapshot> named;
  for (const sql::TableUse& use : text.table_uses()) {
    if (!is_snapshot(reader(), use.name) ||
        std::ranges::count(named, use.name.table, &Snapshot::table) > 0)
      continue;
    std::optional<Snapshot> snapshot = snapshots_.in_table(use.name.table);
    if (!snapshot) {
      throw Error(ErrorCode::kNotFound,
                  fmt::format("The snapshot {} is no longer kept.", use.name.table),
                  "describe_cube lists those that are.");
    }
    named.push_back(std::move(*snapshot));
  }
  return named;
}

// A warehouse may have its own schema named cubes, whose tables are no mistake.
void Resolver::check_unknown_cubes(const Source& asked, const sql::SqlText& text,
                                   const CallContext& context) const {
  for (const sql::TableUse& use : text.table_uses()) {
    if (use.name.database != kCubesDatabase || definitions_.find(Kind::kCube, use.name.table))
      continue;
    if (!asked.scope.permits(kCubesDatabase) || !asked.engine->has_table(use.name, context)) {
      if (definitions_.count(Kind::kCube) > 0)
        throw definitions_.missing(Kind::kCube, use.name.table);
    }
  }
}

Snapshot Resolver::snapshot_at(const std::string& cube, When when,
                               const CallContext& context) const {
  const std::string& role = context.database_role();
  const std::optional<Snapshot> declared =
      when.as_of ? std::nullopt : snapshots_.catch_up(cube, context);
  auto snapshot = when.as_of ? snapshots_.as_of(cube, role, *when.as_of)
                             : snapshots_.at(cube, role, when.call_began);
  // It may have been made since the call began.
  if (declared && (!snapshot || snapshot->version != declared->version)) snapshot = declared;
  if (snapshot) {
    if (scratch_.has(snapshot->table)) return std::move(*snapshot);
    throw Error(ErrorCode::kUnavailable,
                fmt::format("That snapshot of the cube {} was made with another ASSAY_SCRATCH_URL, "
                            "and is not here.",
                            cube),
                "Set that as it was, or make a new snapshot with refresh_cube.");
  }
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
                  format_instant(when.as_of.value_or(when.call_began.value_or(0)))),
      fmt::format("Its oldest is of {}.", format_instant(kept.back().taken_at)))
      .about("as_of");
}

std::string Resolver::cube_in(const sql::TableName& table) const {
  if (equals_ignoring_case(table.database, kCubesDatabase)) return table.table;
  return is_snapshot(reader(), table) ? snapshots_.in_table(table.table).value_or(Snapshot()).cube
                                      : "";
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
                "warehouse. Or pass source local, and a subquery of that table in using.");
  }
}

std::vector<Snapshot> Resolver::replace_cubes(const sql::SqlText& text,
                                              std::span<const sql::TableUse> uses,
                                              const Choice& choose, sql::Edits& edits) const {
  const engine::Dialect& dialect = reader().engine->dialect();
  std::vector<Snapshot> snapshots;
  std::set<std::string> qualifying;
  for (const sql::TableUse& use : uses) {
    const std::string& cube = use.name.table;
    auto snapshot = std::ranges::find(snapshots, cube, &Snapshot::cube);
    if (snapshot == snapshots.end()) {
      snapshot = snapshots.insert(snapshot, choose(cube));
      if (qualify_by_alias(text, cube, edits)) qualifying.insert(cube);
    }
    const bool needs_alias = use.lacks_alias && qualifying.contains(cube);
    edits.replace(use.text, fmt::format("{}.{}{}", dialect.double_quote(reader().scope.scratch),
                                        snapshot->table,
                                        needs_alias ? " AS " + dialect.double_quote(cube) : ""));
  }
  return snapshots;
}

// Makes the caveats of a snapshot's columns name its cube, and drops those of columns that the
// statement cannot read. A translation that knows the snapshot's origin has seen to them all.
void Resolver::reword_caveats(std::span<const Snapshot> snapshots, bool is_translated,
                              guard::Admission& admission) const {
  const sql::SqlText text(admission.sql, reader().engine->dialect());
  const auto reads = [&](std::string_view caveat) {
    for (std::size_t position = 0; position < text.tokens().size(); ++position) {
      const sql::Token& token = text.at(position);
      if (token.is_name()
              ? caveat.starts_with(abbreviate(token.name) + " ")
              : token.is("*") && text.at(position - 1).is_any({"select", "distinct", ",", "."}))
        return true;
    }
    return false;
  };
  for (const Snapshot& snapshot : snapshots) {
    const std::string table = scratch_.name_of(snapshot.table).text();
    std::erase_if(admission.warnings, [&](std::string_view warning) {
      return consume(warning, table + ": Column ") &&
             (!reads(warning) || (is_translated && !snapshot.origin.is_null()));
    });
    for (std::string& warning : admission.warnings)
      warning = replace_all(warning, table, "cubes." + snapshot.cube);
  }
}

std::optional<warehouse::RewrittenQuery> Resolver::resolve(const Source& asked,
                                                           const warehouse::QueryRequest& request,
                                                           const CallContext& context) const {
  if (request.as_of.empty() && !may_read_cubes(request.sql, request.database)) return std::nullopt;
  const std::optional<std::int64_t> past = read_instant("as_of", request.as_of);
  const sql::SqlText text = read_text(request.sql, asked.engine->dialect());
  check_unknown_cubes(asked, text, context);
  sql::Edits edits(request.sql);
  warehouse::RewrittenQuery rewritten;
  const auto in_service = [&](const std::string& cube) {
    return snapshot_at(cube, {past, request.cubes_at}, context);
  };
  std::vector<sql::TableUse> uses = cube_uses(text, request.database);
  std::erase_if(uses, [&](const sql::TableUse& use) { return request.inputs.contains(use.text); });
  std::vector<Snapshot> snapshots = replace_cubes(text, uses, in_service, edits);
  for (const Snapshot& each : snapshots)
    rewritten.snapshots.push_back(
        {{std::string(kCubesDatabase), each.cube}, each.taken_at, each.version});
  std::ranges::move(snapshots_named(text), std::back_inserter(snapshots));
  if (snapshots.empty() && !past) return std::nullopt;

  const Source& source = snapshots.empty() ? asked : reader();
  const engine::Dialect& dialect = source.engine->dialect();
  const bool is_moved = &source != &asked;
  std::vector<std::string> warnings;
  const std::string meaning =
      may_translate(snapshots)
          ? try_translation(request, text, edits, past, snapshots, source.scope.scratch, rewritten)
          : "";
  const bool is_translated = rewritten.translation.has_value();
  if (!is_translated) {
    if (may_translate(snapshots)) warnings = keep_postgres_precision(text, edits);
    if (past) stop_clock(text, request.params, dialect, *past, edits);
    rewritten.sql = edits.apply();
  }
  if (&dialect != &asked.engine->dialect()) {
    if (request.compiled) {
      throw Error(
          ErrorCode::kInvalidArgument,
          fmt::format("The model reads a cube, and cubes are in the source {}.", source.name),
          fmt::format("Set ASSAY_MODELS_SOURCE to {}.", source.name));
    }
    warnings.push_back(fmt::format("Cubes are in the source {}, so this {}ran as {} SQL{}.",
                                   source.name, is_translated ? "was translated and " : "",
                                   dialect.name(), meaning));
  }
  if (past) tell_of_stand_ins(snapshots, *past, warnings);

  rewritten.source = &source;
  rewritten.database = is_moved || request.database == kCubesDatabase ? "" : request.database;
  rewritten.review = [this, &source, past, is_moved, is_translated, snapshots,
                      warnings](guard::Admission& admission) {
    if (past) check_past(source, admission, *past);
    if (is_moved) check_cubes_alone(admission);
    if (!snapshots.empty()) reword_caveats(snapshots, is_translated, admission);
    admission.warnings.insert(admission.warnings.begin(), warnings.begin(), warnings.end());
    const char* const advice = past ? "" : "refresh_cube takes a new one.";
    for (const Snapshot& each : snapshots) {
      admission.warnings.push_back(
          scratch_.describe_age(each.table, "cubes." + each.cube, each.taken_at, advice));
    }
  };
  return rewritten;
}

}  // namespace assay::snapshots
