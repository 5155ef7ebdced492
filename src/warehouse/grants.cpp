#include "warehouse/grants.h"

#include <fmt/core.h>

#include "base/hash.h"

namespace assay::warehouse {
namespace {

constexpr double kProbeSeconds = 3;

// It does not wait behind callers' queries.
std::optional<Error> failure_of(const Source& source, const std::string& sql,
                                const Control& control) {
  try {
    source.engine->fetch({.sql = sql, .is_urgent = true}, control.with_timeout(kProbeSeconds));
    return std::nullopt;
  } catch (const Error& error) {
    control.check();
    return error;
  }
}

// The account answers, but not as the caller's role.
bool has_lost_role(const Source& source, const Control& control) {
  if (control.database_role().empty() ||
      failure_of(source, "SELECT 1", control.on_behalf_of(Control())))
    return false;
  const std::optional<Error> failure = failure_of(source, "SELECT 1", control);
  return failure && failure->code() != ErrorCode::kTimeout;
}

// libpq gives no code for a refusal to connect, such as follows REVOKE CONNECT.
bool refuses_database(const Error& error) {
  return std::string_view(error.what()).find("permission denied for database") !=
         std::string_view::npos;
}

}  // namespace

Grants::Answer Grants::probe(const Source& source, const std::string& sql, const Control& control) {
  const std::optional<Error> failure = failure_of(source, sql, control);
  if (!failure) return false;
  const ErrorCode code = failure->code();
  if (code == ErrorCode::kNotFound || code == ErrorCode::kTimeout) return std::nullopt;
  if (code == ErrorCode::kNotAllowed || refuses_database(*failure) ||
      has_lost_role(source, control))
    return true;
  if (code == ErrorCode::kUnavailable) outages_.keep(source.name, true);
  return std::nullopt;
}

bool Grants::is_refused(const Source& source, std::string_view question,
                        const std::function<Answer()>& ask, const Control& control) {
  const std::string id =
      sha256(fmt::format("{}\n{}\n{}", source.address, control.database_role(), question));
  return refusals_.get(id, [&] {
    const Answer answer = outages_.find(source.name) ? Answer() : ask();
    const bool was_refused = !store_.run("SELECT 1 FROM revocations WHERE id = $1", {id}).empty();
    if (answer.value_or(was_refused) == was_refused) return was_refused;
    store_.run(was_refused ? "DELETE FROM revocations WHERE id = $1"
                           : "INSERT INTO revocations (id) VALUES ($1) ON CONFLICT DO NOTHING",
               {id});
    return !was_refused;
  });
}

bool Grants::are_revoked(const Source& source, const Origin& origin,
                         const std::function<void()>& plan, const Control& control) {
  if (!source.is_server()) return false;
  // ClickHouse's * leaves out MATERIALIZED and ALIAS columns.
  const char* all_columns = source.scope.has_schemas ? "*" : "COLUMNS('.*')";
  bool has_whole_tables = true;
  for (const sql::TableName& table : origin.tables) {
    const auto refuses = [&](std::string_view columns) {
      const std::string sql = fmt::format("SELECT {} FROM {} LIMIT 0", columns,
                                          source.engine->dialect().quote_table(table));
      return is_refused(source, sql, [&] { return probe(source, sql, control); }, control);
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
      control.check();
      // A statement that fails for another reason has not shown that its columns are granted.
      return error.code() == ErrorCode::kUnavailable ? Answer() : Answer(true);
    }
  };
  return is_refused(source, origin.database + "\n" + origin.sql, ask, control);
}

}  // namespace assay::warehouse
