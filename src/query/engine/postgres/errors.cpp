#include "query/engine/postgres/errors.h"

#include <libpq-fe.h>

#include "base/text.h"
#include "query/engine/rows.h"
#include "query/sql/clickhouse_redaction.h"

namespace assay::engine::postgres {
namespace {

constexpr std::size_t kMaxMessageBytes = 700;

std::string field(const PGresult* result, int name) {
  const char* text = PQresultErrorField(result, name);
  return text == nullptr ? "" : text;
}

// libpq's messages run over several indented lines.
std::string one_line(std::string_view text) {
  std::vector<std::string> lines;
  for (const std::string& line : split(trim(text), '\n')) {
    if (!contains(lines, trim(line))) lines.emplace_back(trim(line));
  }
  const std::string line = abbreviate(join(lines, " "), kMaxMessageBytes);
  return line.ends_with('.') || line.ends_with('?') ? line : line + ".";
}

}  // namespace

// The codes are those of "PostgreSQL Error Codes" in its manual.
void throw_failure(const PGresult* result, std::string_view sql) {
  const std::string state = field(result, PG_DIAG_SQLSTATE);
  if (state.empty()) throw connection_lost();
  const std::string primary = field(result, PG_DIAG_MESSAGE_PRIMARY);
  const std::string message = one_line(sql::clickhouse::redact_literals(primary, sql));
  const std::string hint = field(result, PG_DIAG_MESSAGE_HINT);
  const auto advice = [&](const char* fallback) { return hint.empty() ? fallback : hint; };

  std::string_view column = primary;
  constexpr std::string_view kAbsent = " does not exist";
  if (state == "42703" && consume(column, "column ") && column.ends_with(kAbsent))
    throw UnknownColumn(replace_all(column.substr(0, column.size() - kAbsent.size()), "\"", ""));
  if (is_one_of(state, {"42703", "42P01", "3F000"}))
    throw Error(ErrorCode::kNotFound, message, hint);
  if (is_one_of(state, {"42P18", "42P08"})) {
    throw UntypedParameter(ErrorCode::kQueryFailed, message,
                           "Give the placeholder a type, as in {name:text}.");
  }
  if (state == "42601") throw Error(ErrorCode::kInvalidSql, message, "The dialect is PostgreSQL.");
  if (state == "25006") throw Error(ErrorCode::kNotReadOnly, message, "Only reads run here.");
  if (state == "42501") {
    throw Error(ErrorCode::kNotAllowed, message,
                "The database account lacks this right. list_tables shows what it may read.");
  }
  if (state == "57014" || state == "55P03") {
    throw Error(ErrorCode::kTimeout, "PostgreSQL stopped the query: " + message,
                "Filter earlier, or read less.");
  }
  if (state == "53200" || state == "53400" || state.starts_with("54"))
    throw Error(ErrorCode::kTooLarge, message, "Simplify the statement, or read less.");
  if (is_one_of(state.substr(0, 2), {"08", "40", "53", "57"}) && state != "08P01")
    throw Error(ErrorCode::kUnavailable, "PostgreSQL ended the query: " + message,
                "No partial result is given. Call again.");
  throw Error(ErrorCode::kQueryFailed, message,
              advice("Change the SQL. describe_table gives the columns' types."));
}

ConnectionLost connection_lost() {
  return {ErrorCode::kUnavailable,
          "The connection to PostgreSQL broke before the result was complete.",
          "No partial result is given. Call again."};
}

Error connect_failure(const PGconn* connection) {
  const std::string cause = one_line(PQerrorMessage(connection));
  const auto says = [&](std::string_view words) { return cause.find(words) != std::string::npos; };
  return {ErrorCode::kUnavailable, "Cannot connect to PostgreSQL: " + cause,
          says("password")      ? "Correct the source's credentials."
          : says("certificate") ? "Check the URL's sslmode, sslrootcert, sslcert and sslkey."
                                : "Check the host, port and database, and that the server is up. "
                                  "The next call tries again."};
}

}  // namespace assay::engine::postgres
