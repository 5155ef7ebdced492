#include "features/catalog/flow/syntax.h"

#include <utility>
#include "base/text.h"

namespace assay::catalog::flow {
namespace {

// What ends the quote or comment that `sql` starts with, if it starts with one.
std::string_view end_of(std::string_view sql) {
  if (sql.starts_with("--")) return "\n";
  if (sql.starts_with("/*")) return "*/";
  return sql.front() == '\'' || sql.front() == '"' ? sql.substr(0, 1) : "";
}

}  // namespace

Syntax syntax_named(std::string_view name) {
  const std::string lower = to_lower(name);
  if (lower == "clickhouse") return Syntax::kClickHouse;
  if (lower == "bigquery") return Syntax::kBigQuery;
  return is_one_of(lower, {"snowflake", "databricks", "spark"}) ? Syntax::kSnowflake
                                                                : Syntax::kStandard;
}

// In standard SQL a backslash is a plain character, and // and # are operators, not comments.
std::string for_lexer(std::string_view sql, Syntax syntax) {
  if (syntax != Syntax::kStandard) return std::string(sql);
  std::string text;
  std::string_view end;  // Of the quote or comment in hand.
  bool has_escapes = false;
  while (!sql.empty()) {
    std::string_view piece = sql.substr(0, 1);
    if (end.empty()) {
      has_escapes =
          piece == "'" && (text.ends_with(" E") || text.ends_with("(E") || text.ends_with(" e"));
      end = end_of(sql);
      text += sql.starts_with("//") || piece == "#" ? "+" : piece;
    } else {
      if (sql.starts_with(end)) piece = std::exchange(end, {});
      if (piece == "\\" && has_escapes) piece = sql.substr(0, 2);
      text += piece == "\\" ? "\\\\" : piece;
    }
    sql.remove_prefix(piece.size());
  }
  return text;
}

}  // namespace assay::catalog::flow
