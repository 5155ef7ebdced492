#include "query/warehouse/grants.h"

#include <fmt/format.h>

#include "base/hash.h"
#include "base/time.h"
#include "query/warehouse/policy_effects.h"

namespace assay::warehouse {
namespace {

constexpr double kProbeSeconds = 3;
// After one table's probe has timed out. Skipping the others would let a lock hide their REVOKE.
constexpr double kHurriedProbeSeconds = 0.5;
// How long the rows of a dropped table answer after it was last seen. A REVOKE may have come
// between, and must reach them within a minute.
constexpr std::int64_t kDroppedMilliseconds = 55'000;
// For a role that could read the table if it were built again, which may take dbt a whole run.
constexpr std::int64_t kRebuildMilliseconds = 86'400'000;

std::optional<Error> failure_of(const std::function<void(const CallContext&)>& question,
                                const CallContext& context, double seconds) {
  try {
    question(context.with_timeout(seconds));
    return std::nullopt;
  } catch (const Error& error) {
    context.check();
    return error;
  }
}

// A probe is urgent, so it does not queue behind queries.
std::function<void(const CallContext&)> statement(const Source& source, std::string sql) {
  return [&source, sql = std::move(sql)](const CallContext& context) {
    source.engine->fetch({.sql = sql, .is_urgent = true}, context);
  };
}

std::optional<Error> failure_of(const Source& source, std::string sql, const CallContext& context) {
  return failure_of(statement(source, std::move(sql)), context, kProbeSeconds);
}

// What is remembered of a source is kept apart by database role.
std::string key_of(const Source& source, std::string_view subject, const CallContext& context) {
  return fmt::format("{}\n{}\n{}", source.address, context.database_role(), subject);
}

CallContext as_role(const std::string& database_role, const CallContext& context) {
  return context.on_behalf_of(Caller{.database_role = database_role});
}

// The account answers, but not as the caller's role.
bool has_lost_role(const Source& source, const CallContext& context) {
  if (context.database_role().empty() ||
      failure_of(source, "SELECT 1", context.on_behalf_of(CallContext())))
    return false;
  const std::optional<Error> failure = failure_of(source, "SELECT 1", context);
  return failure && failure->code() != ErrorCode::kTimeout;
}

// libpq gives no code for a refusal to connect, so the server's words decide.
bool refuses_sign_in(const Error& error) {
  const auto says = [&](std::string_view words) {
    return std::string_view(error.what()).find(words) != std::string_view::npos;
  };
  return says("authentication failed") || says("is not permitted to log in") ||
         says("permission denied for database") || says("pg_hba.conf") ||
         says("no password supplied") || (says("role \"") && says("does not exist"));
}

bool is_silence(const Error& error) {
  return error.code() == ErrorCode::kTimeout || error.code() == ErrorCode::kUnavailable;
}

std::string select_nothing(const Source& source, std::string_view columns,
                           const sql::TableName& table) {
  return fmt::format("SELECT {} FROM {} LIMIT 0", columns,
                     source.engine->dialect().quote_table(table));
}

}  // namespace

Grants::Answer Grants::probe_session(const Source& source, const CallContext& context) {
  const std::optional<Error> failure = failure_of(source, "SELECT 1", context);
  if (!failure) return false;
  if (failure->code() != ErrorCode::kTimeout &&
      (refuses_sign_in(*failure) || has_lost_role(source, context)))
    return true;
  if (is_silence(*failure)) outages_.keep(source.name, true);
  return std::nullopt;
}

std::optional<Error> Grants::attempt(const Source& source,
                                     const std::function<void(const CallContext&)>& question,
                                     const CallContext& context) {
  const bool hurries = delays_.find(source.name).has_value();
  std::optional<Error> failure =
      failure_of(question, context, hurries ? kHurriedProbeSeconds : kProbeSeconds);
  if (failure && !hurries && is_silence(*failure)) delays_.keep(source.name, true);
  return failure;
}

Grants::Answer Grants::probe(const Source& source, std::string_view columns,
                             const sql::TableName& table, const CallContext& context) {
  const std::optional<Error> failure =
      attempt(source, statement(source, select_nothing(source, columns, table)), context);
  if (!failure) return false;
  if (failure->code() == ErrorCode::kNotAllowed) return true;
  const bool is_missing = failure->code() == ErrorCode::kNotFound && !source.scope.has_schemas;
  return is_missing ? probe_missing(source, table, context) : Answer();
}

// ClickHouse keeps the grants on a name whose table was dropped or renamed.
Grants::Answer Grants::probe_missing(const Source& source, const sql::TableName& table,
                                     const CallContext& context) {
  const std::string name = source.engine->dialect().quote_table(table);
  const auto is_denied = [&](const char* command) {
    const std::optional<Error> failure =
        attempt(source, statement(source, command + name), context);
    return failure && failure->code() == ErrorCode::kNotAllowed;
  };
  // A right to any column allows EXISTS, and only a right to the whole table allows DESCRIBE.
  if (is_denied("EXISTS TABLE ")) return true;
  if (is_denied("DESCRIBE TABLE ")) return std::nullopt;
  // An older server lacks CHECK GRANT, and so gives no answer.
  Answer answer;
  const auto check = [&](const CallContext& limited) {
    const auto rows =
        source.engine->fetch({.sql = "CHECK GRANT SELECT ON " + name, .is_urgent = true}, limited);
    answer = rows.at(0).at(0) == "0";
  };
  attempt(source, check, context);
  return answer;
}

bool Grants::is_recorded(const std::string& id) {
  return !store_.run("SELECT 1 FROM revocations WHERE id = $1", {id}).empty();
}

void Grants::record(const std::string& id, bool is_refusal) {
  store_.run(is_refusal ? "INSERT INTO revocations (id) VALUES ($1) ON CONFLICT DO NOTHING"
                        : "DELETE FROM revocations WHERE id = $1",
             {id});
}

bool Grants::is_refused(const Source& source, std::string_view question,
                        const std::function<Answer()>& ask, const CallContext& context) {
  const std::string id = sha256(key_of(source, question, context));
  return refusals_.get(id, [&] {
    const Answer answer = outages_.find(source.name) ? Answer() : ask();
    const bool was_refused = is_recorded(id);
    if (answer.value_or(was_refused) == was_refused) return was_refused;
    record(id, !was_refused);
    return !was_refused;
  });
}

bool Grants::is_or_was_private(const Source& source, const sql::TableName& table,
                               const CallContext& context) {
  if (!source.is_private) return false;
  const bool is_private = source.is_private(table, context);
  if (!source.is_server()) return is_private;
  const std::string sql = select_nothing(source, "1", table);
  const std::string id = sha256(fmt::format("private\n{}\n{}", source.address, sql));
  if (refusals_.find(id) == is_private) return is_private;
  if (is_private != is_recorded(id)) {
    // Only a table that is still there can show that it is no longer private.
    if (!is_private &&
        (outages_.find(source.name) || attempt(source, statement(source, sql), context)))
      return true;
    record(id, is_private);
  }
  refusals_.keep(id, is_private);
  return is_private;
}

void Grants::note_access(const Source& source, Origin& origin, const CallContext& context) {
  if (!source.is_server()) return;
  for (const sql::TableName& table : origin.tables) {
    if (source.scope.has_schemas ? sql::is_catalog_schema(table.database)
                                 : sql::is_catalog_database(table.database))
      continue;
    const std::string key = key_of(source, source.engine->dialect().quote_table(table), context);
    std::optional<TableAccess> access = unfiltered_.find(key);
    // A scan that has just told nothing would only make this query wait too.
    if (delays_.find(key)) access = TableAccess{.row_filter = {std::set{unknown_effect()}}};
    if (!access) {
      try {
        access = inspect_table(source, table, /*is_urgent=*/false, context);
      } catch (const Error& error) {
        if (is_silence(error)) throw;
        context.check();
        // Any policy that is seen later counts as new. The statement itself will show what is
        // wrong.
        origin.access[table] = {};
      }
      if (!access) continue;
      if (access->row_filter.empty()) unfiltered_.keep(key, *access);
      if (has_unknown_effect(*access)) delays_.keep(key, true);
    }
    if (!access->id.empty()) watch(source, access->id, table, context);
    origin.access[table] = std::move(*access);
  }
}

void Grants::watch(const Source& source, const std::string& table_id, const sql::TableName& name,
                   const CallContext& context) {
  watched_.get(key_of(source, table_id, context), [&] {
    store_.run(
        "INSERT INTO watched_tables (source, database_role, table_id, name, seen_at) "
        "VALUES ($1, $2, $3, $4, $5) ON CONFLICT (source, database_role, table_id) "
        "DO UPDATE SET name = $4, seen_at = $5",
        {source.address, context.database_role(), table_id, name.text(), unix_milliseconds()});
    return true;
  });
}

// PostgreSQL forgets a table's grants with the table, so it cannot say whether they were revoked.
Grants::Answer Grants::probe_dropped(const Source& source, const std::string& table_id,
                                     const sql::TableName& name, const CallContext& context) {
  NameAccess access;
  const auto inspect = [&](const CallContext& limited) {
    access = inspect_name(source, name, limited);
  };
  if (attempt(source, inspect, context)) return std::nullopt;
  if (!access.id.empty()) watch(source, access.id, name, context);
  if (!access.id.empty() || access.needs_no_grant) return false;
  const std::int64_t now = unix_milliseconds();
  const std::int64_t grace = access.gets_new_tables ? kRebuildMilliseconds : kDroppedMilliseconds;
  return store_
      .run(
          "SELECT 1 FROM watched_tables WHERE source = $1 AND database_role = $2 AND "
          "(table_id = $3 OR name = $4) AND seen_at BETWEEN $5 AND $6",
          {source.address, context.database_role(), table_id, name.text(), now - grace,
           now + grace})
      .empty();
}

void Grants::recheck(const Source& source, const CallContext& context) {
  if (!source.scope.has_schemas || rechecked_.find(source.name)) return;
  rechecked_.keep(source.name, true);
  std::map<std::string, std::vector<std::string>> ids_by_role;
  for (const store::Record& row :
       store_.run("SELECT database_role, table_id FROM watched_tables WHERE source = $1",
                  {source.address}))
    ids_by_role[row.text(0)].push_back(row.text(1));
  for (const auto& watched : ids_by_role) {
    const CallContext reader = as_role(watched.first, context);
    std::map<std::string, LocatedTable> found;
    const auto locate = [&](const CallContext& limited) {
      found = locate_tables(source, watched.second, limited);
    };
    if (failure_of(locate, reader, kProbeSeconds)) continue;
    for (const std::string& id : watched.second) {
      if (!found.contains(id)) {
        store_.run(
            "DELETE FROM watched_tables WHERE source = $1 AND database_role = $2 AND "
            "table_id = $3 AND seen_at < $4",
            {source.address, watched.first, id, unix_milliseconds() - kRebuildMilliseconds});
      } else if (!is_refused(source, id, [&] { return !found.at(id).is_granted; }, reader)) {
        watch(source, id, found.at(id).name, reader);
      }
    }
  }
}

std::optional<sql::TableName> Grants::follow(const Source& source, const Origin& origin,
                                             const sql::TableName& table,
                                             const CallContext& context) {
  const auto access = origin.access.find(table);
  if (access == origin.access.end() || access->second.id.empty()) return table;
  const std::string& id = access->second.id;
  const Location location = locations_.get(key_of(source, id, context), [&]() -> Location {
    std::map<std::string, LocatedTable> found;
    const auto locate = [&](const CallContext& limited) {
      found = locate_tables(source, {&id, 1}, limited);
    };
    if (outages_.find(source.name) || attempt(source, locate, context)) return {};
    return found.empty() ? Location{.is_dropped = true} : Location{found.begin()->second};
  });
  const std::optional<LocatedTable>& located = location.table;
  const auto ask = [&] { return located ? Answer(!located->is_granted) : Answer(); };
  if (is_refused(source, id, ask, context)) return std::nullopt;
  if (located) {
    watch(source, id, located->name, context);
    return located->name;
  }
  // A table that is built anew, as dbt does, has a new id. Its name then speaks for the old rows.
  const auto ask_of_name = [&] {
    return location.is_dropped ? probe_dropped(source, id, table, context) : Answer();
  };
  if (is_refused(source, "dropped\n" + id, ask_of_name, context)) return std::nullopt;
  return table;
}

bool Grants::hides_more_rows(const Source& source, const sql::TableName& table,
                             const TableAccess& before, const CallContext& context) {
  const auto ask = [&] {
    std::optional<TableAccess> now;
    const auto inspect = [&](const CallContext& limited) {
      now = inspect_table(source, table, /*is_urgent=*/true, limited);
    };
    attempt(source, inspect, context);
    if (now && !now->row_filter.empty()) unfiltered_.forget();
    return now ? Answer(is_narrower(*now, before)) : Answer();
  };
  // With an id, the answer holds through a rename.
  std::string question = "rows\n" + (before.id.empty() ? table.text() : before.id);
  for (const auto& conditions : before.row_filter)
    question += fmt::format("\n{}", fmt::join(conditions, " "));
  return is_refused(source, question, ask, context);
}

bool Grants::are_revoked(const Source& source, const Origin& origin,
                         const std::function<void()>& plan, const CallContext& context) {
  if (!source.is_server() || std::ranges::all_of(origin.tables, sql::is_constant_table))
    return false;
  // A refused session is recorded apart from the tables, so that a corrected password also brings
  // back the rows of a table that was dropped.
  if (is_refused(source, "session", [&] { return probe_session(source, context); }, context))
    return true;
  // ClickHouse's * leaves out MATERIALIZED and ALIAS columns.
  const char* all_columns = source.scope.has_schemas ? "*" : "COLUMNS('.*')";
  bool has_whole_tables = true;
  for (const sql::TableName& read : origin.tables) {
    if (sql::is_constant_table(read)) continue;
    const std::optional<sql::TableName> table = follow(source, origin, read, context);
    if (!table) return true;
    // The policies are those of the role that read the rows, whoever it has shared them with.
    if (origin.access.contains(read) && hides_more_rows(source, *table, origin.access.at(read),
                                                        as_role(origin.database_role, context)))
      return true;
    const auto refuses = [&](std::string_view columns) {
      return is_refused(
          source, select_nothing(source, columns, *table),
          [&] { return probe(source, columns, *table, context); }, context);
    };
    if (!refuses(all_columns)) continue;
    if (refuses("1")) return true;
    has_whole_tables = false;
  }
  if (has_whole_tables || origin.sql.empty()) return false;
  const auto ask = [&]() -> Answer {
    try {
      plan();
      return false;
    } catch (const Error& error) {
      context.check();
      // A statement that fails for another reason has not shown that its columns are granted.
      return error.code() == ErrorCode::kUnavailable ? Answer() : Answer(true);
    }
  };
  return is_refused(source, origin.database + "\n" + origin.sql, ask, context);
}

}  // namespace assay::warehouse
