#include "guard/clickhouse/pitfalls.h"

#include <array>

#include "base/text.h"

namespace assay::guard::clickhouse {
namespace {

// Each test looks at the tokens from the cursor on.
struct Pitfall {
  bool (*is_at)(Cursor);
  std::string_view warning;
};

bool has_modifier(const Cursor& cursor, std::initializer_list<std::string_view> names) {
  return cursor.peek().is("WITH") && cursor.peek(1).is_any(names) && !cursor.peek(2).is("AS");
}

bool has_totals(Cursor cursor) {
  return has_modifier(cursor, {"TOTALS"});
}

bool has_subtotals(Cursor cursor) {
  return has_modifier(cursor, {"ROLLUP", "CUBE"}) ||
         (cursor.peek().is("GROUPING") && cursor.peek(1).is("SETS")) ||
         (cursor.peek().is("BY") && cursor.peek(1).is_any({"ROLLUP", "CUBE"}));
}

bool marks_subtotals(Cursor cursor) {
  return cursor.accept("GROUPING") && cursor.accept("(");
}

bool orders_last_branch(Cursor cursor) {
  if (!cursor.accept_any({"UNION", "EXCEPT", "INTERSECT"})) return false;
  cursor.accept_any({"ALL", "DISTINCT"});
  // In "* EXCEPT (column)", no query follows.
  if (!cursor.accept("SELECT")) return false;
  bool is_ordered = false;
  while (!cursor.at_end() && nesting_change(cursor.peek()) >= 0) {
    if (cursor.peek().is_any({"UNION", "EXCEPT", "INTERSECT"})) return false;
    is_ordered = is_ordered || cursor.peek().is("LIMIT") ||
                 (cursor.peek().is("ORDER") && cursor.peek(1).is("BY"));
    if (nesting_change(cursor.peek()) > 0) {
      cursor.skip_brackets();
    } else {
      cursor.take();
    }
  }
  return is_ordered;
}

bool is_far_date(const Token& token) {
  if (token.kind != TokenKind::kString) return false;
  const std::string text = token.value();
  const auto year = parse_number<int>(std::string_view(text).substr(0, 4));
  return year && text.size() >= 10 && (*year < 1970 || *year > 2105);
}

bool narrows_far_date(Cursor cursor) {
  const std::initializer_list<std::string_view> types = {"DATE", "DATETIME", "TIMESTAMP", "toDate",
                                                         "toDateTime"};
  if (cursor.accept_any(types)) return is_far_date(cursor.peek(cursor.peek().is("(") ? 1 : 0));
  return cursor.peek(1).is_any({"AS", "::"}) && cursor.peek(2).is_any(types) &&
         is_far_date(cursor.peek());
}

bool is_exact_literal(const Token& token) {
  return token.kind == TokenKind::kString ||
         (token.kind == TokenKind::kNumber && std::ranges::all_of(token.text, is_digit));
}

bool converts_to_decimal(Cursor cursor) {
  if (cursor.accept_any({"toDecimal32", "toDecimal64", "toDecimal128", "toDecimal256"})) {
    return cursor.accept("(") && !is_exact_literal(cursor.peek()) && !cursor.peek().is("toString");
  }
  return cursor.peek(1).is_any({"AS", "::"}) && cursor.peek(2).is_any({"DECIMAL", "NUMERIC"}) &&
         cursor.peek(3).is("(") && !is_exact_literal(cursor.peek());
}

constexpr auto kPitfalls = std::to_array<Pitfall>({
    {has_totals,
     "WITH TOTALS adds no row to the result. Use WITH ROLLUP to get the total as a row."},
    {orders_last_branch,
     "In ClickHouse, ORDER BY and LIMIT after a UNION, EXCEPT or INTERSECT apply to the last "
     "SELECT "
     "only. For all the rows, write SELECT * FROM (...) ORDER BY ... LIMIT ..."},
    {narrows_far_date,
     "Date and DateTime hold only about 1970 to 2105, and a value outside becomes the nearer end. "
     "Use "
     "toDate32 or toDateTime64."},
    {converts_to_decimal,
     "A Float that is converted to Decimal is cut, not rounded: 19.99 can become 19.98. For a "
     "Float, use "
     "round(x, 2), or toDecimal64(toString(round(x, 2)), 2)."},
});

}  // namespace

std::vector<std::string> find_pitfalls(const Statement& statement) {
  const auto is_anywhere = [&](bool (*is_at)(Cursor)) {
    for (Cursor cursor(statement.tokens); !cursor.at_end(); cursor.take()) {
      if (is_at(cursor)) return true;
    }
    return false;
  };
  std::vector<std::string> warnings;
  for (const Pitfall& pitfall : kPitfalls) {
    if (is_anywhere(pitfall.is_at)) warnings.emplace_back(pitfall.warning);
  }
  if (is_anywhere(has_subtotals) && !is_anywhere(marks_subtotals)) {
    warnings.emplace_back(
        "In a subtotal row, a key that is not Nullable shows as 0 or ''. Select grouping(key) to "
        "tell those rows apart.");
  }
  return warnings;
}

}  // namespace assay::guard::clickhouse
