#include "query/warehouse/grants.h"

#include <fmt/core.h>

#include "base/hash.h"

namespace assay::warehouse {
namespace {

constexpr double kProbeSeconds = 3;
// After one table's probe has timed out. Skipping the others would let a lock hide their REVOKE.
constexpr double kHurriedProbeSeconds = 0.5;

// The error that `sql` gives, if any. A probe is urgent, so it does not queue behind queries.
std::optional<Error> failure_of(const Source& source, const std::string& sql,
                                const CallContext& context, double seconds = kProbeSeconds) {
  try {
    source.engine->fetch({.sql = sql, .is_urgent = true}, context.with_timeout(seconds));
    return std::nullopt;
  } catch (const Error& error) {
    context.check();
    return error;
  }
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

Grants::Answer Grants::probe(const Source& source, const std::string& sql,
                             const CallContext& context) {
  const bool hurries = delays_.find(source.name).has_value();
  const std::optional<Error> failure =
      failure_of(source, sql, context, hurries ? kHurriedProbeSeconds : kProbeSeconds);
  if (!failure) return false;
  if (failure->code() == ErrorCode::kNotAllowed) return true;
  if (!hurries && is_silence(*failure)) delays_.keep(source.name, true);
  return std::nullopt;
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
  const std::string id =
      sha256(fmt::format("{}\n{}\n{}", source.address, context.database_role(), question));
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
    if (!is_private && (outages_.find(source.name) || probe(source, sql, context).value_or(true)))
      return true;
    record(id, is_private);
  }
  refusals_.keep(id, is_private);
  return is_private;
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
  for (const sql::TableName& table : origin.tables) {
    const auto refuses = [&](std::string_view columns) {
      const std::string sql = select_nothing(source, columns, table);
      return is_refused(source, sql, [&] { return probe(source, sql, context); }, context);
    };
    if (sql::is_constant_table(table) || !refuses(all_columns)) continue;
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
