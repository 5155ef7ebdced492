#include "query/sql/clickhouse_select_list.h"

namespace assay::sql::clickhouse {

bool may_start_expression(const Token& token) {
  return token.kind == TokenKind::kSymbol
             ? token.is_any({"(", "[", "{", "-", "+", "*", "@@", "\u2212"})
             : token.kind != TokenKind::kInvalid;
}

Cursor first_select_item(Cursor cursor) {
  if (cursor.peek().is("DISTINCT") && cursor.peek(1).is("ON")) {
    cursor.take();
    cursor.take();
    cursor.skip_brackets();
  } else if (may_start_expression(cursor.peek(1)) && !cursor.peek(1).is_any({"FROM", "AS"})) {
    cursor.accept_any({"DISTINCT", "ALL"});
  }
  if (cursor.peek().is("TOP") &&
      (cursor.peek(1).kind == TokenKind::kNumber || cursor.peek(1).is("("))) {
    cursor.take();
    cursor.skip_brackets();
    if (cursor.accept("WITH")) cursor.take();
  }
  return cursor;
}

}  // namespace assay::sql::clickhouse
