#include "query/guard/clickhouse/statement.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "query/guard/clickhouse/refusals.h"

namespace assay::guard::clickhouse {
namespace {

void check_token(const Token& token) {
  if (token.kind != TokenKind::kInvalid) return;
  if (token.text.starts_with("/*"))
    throw Error(ErrorCode::kInvalidSql, "A comment is never closed.", "End it with */.");
  const char first = token.text.front();
  if (first == '\'' || first == '"' || first == '`') {
    throw Error(ErrorCode::kInvalidSql, "A quote is never closed.",
                "Close it. Inside a string, write a quote as '' and a backslash as \\\\.");
  }
  throw Error(ErrorCode::kInvalidSql,
              fmt::format("ClickHouse SQL has no place for {}.", abbreviate(token.text, 12)),
              "Put a name that has accents or signs in double quotes, and text in single quotes.");
}

void check_clauses(const std::vector<Token>& tokens, StatementKind kind) {
  int depth = 0;
  for (Cursor cursor(tokens); !cursor.at_end();) {
    const Token token = cursor.take();
    const Token next = cursor.peek();
    check_token(token);
    depth += nesting_change(token);
    if (depth < 0)
      throw Error(ErrorCode::kInvalidSql, "A bracket is closed that was never opened.");
    if (depth > kMaxNesting) {
      throw Error(ErrorCode::kTooLarge,
                  fmt::format("The SQL nests brackets more than {} deep.", kMaxNesting),
                  "Name the inner parts in a WITH clause.");
    }
    // "GROUP BY parallel WITH TOTALS" joins no statements.
    const bool joins_statements =
        token.is("PARALLEL") && next.is("WITH") &&
        !cursor.peek(1).is_any({"TOTALS", "ROLLUP", "CUBE", "FILL", "TIES"});
    if (token.is(";") || joins_statements) {
      throw Error(ErrorCode::kNotReadOnly, "The SQL holds more than one statement.",
                  "Send one statement a call.");
    }
    if (token.is("INTO") && next.is("OUTFILE")) {
      throw Error(ErrorCode::kNotReadOnly, "INTO OUTFILE would write a file.",
                  "Remove it: the rows come back in the reply.");
    }
    if (kind != StatementKind::kWrite && token.is("SETTINGS") && next.is_name() &&
        cursor.peek(1).is("="))
      throw settings_refusal();
  }
}

StatementKind kind_of(const Token& first) {
  if (first.is_any({"SELECT", "WITH", "FROM", "("})) return StatementKind::kSelect;
  if (first.is("EXPLAIN")) return StatementKind::kExplain;
  if (first.is_any({"DESCRIBE", "DESC"})) return StatementKind::kDescribe;
  if (first.is_any({"SHOW", "EXISTS"})) return StatementKind::kShow;

  if (first.is_any({"INSERT", "UPDATE",  "DELETE", "MERGE",    "REPLACE",  "CREATE",   "ALTER",
                    "DROP",   "UNDROP",  "RENAME", "EXCHANGE", "TRUNCATE", "OPTIMIZE", "ATTACH",
                    "DETACH", "GRANT",   "REVOKE", "SET",      "USE",      "SYSTEM",   "KILL",
                    "BACKUP", "RESTORE", "BEGIN",  "START",    "COMMIT",   "ROLLBACK", "COPY",
                    "CHECK",  "MOVE",    "WATCH",  "EXECUTE",  "CALL"})) {
    return StatementKind::kWrite;
  }
  throw Error(
      ErrorCode::kInvalidSql,
      fmt::format("A statement cannot start with {}.",
                  first.kind == TokenKind::kString ? "a string" : abbreviate(first.text, 20)),
      "Start with SELECT, WITH, EXPLAIN, DESCRIBE or SHOW.");
}

Statement read_start(std::string_view sql) {
  check_size(sql);
  Statement statement{sql::clickhouse::tokenize(sql)};
  std::vector<Token>& tokens = statement.tokens;
  while (!tokens.empty() && tokens.back().is(";")) tokens.pop_back();
  if (tokens.empty())
    throw Error(ErrorCode::kInvalidSql, "The SQL holds no statement.", "Send a SELECT.");
  check_token(tokens.front());
  statement.kind = kind_of(tokens.front());
  return statement;
}

}  // namespace

bool Statement::accepts_limit() const {
  if (kind != StatementKind::kSelect || tokens.front().is("(") || tokens.back().is(","))
    return false;
  for (Cursor cursor(tokens); !cursor.at_end();) {
    if (nesting_change(cursor.peek()) > 0) {
      cursor.skip_brackets();
    } else if (cursor.take().is_any(
                   {"LIMIT", "OFFSET", "FETCH", "TOP", "UNION", "EXCEPT", "INTERSECT"})) {
      return false;
    }
  }
  // ClickHouse can stop grouping at the limit, and a window function then sees too few rows.
  return std::ranges::none_of(tokens, [](const Token& token) { return token.is("OVER"); });
}

Statement read_statement(std::string_view sql) {
  Statement statement = read_start(sql);
  if (statement.kind == StatementKind::kWrite)
    throw write_refusal(to_upper(statement.tokens.front().text));
  check_clauses(statement.tokens, statement.kind);
  return statement;
}

std::optional<Statement> read_write(std::string_view sql) {
  Statement statement = read_start(sql);
  if (statement.kind != StatementKind::kWrite) return std::nullopt;
  check_clauses(statement.tokens, statement.kind);
  return statement;
}

}  // namespace assay::guard::clickhouse
