#include "features/reports/figures/select_lists.h"

#include "query/sql/clickhouse_select_list.h"

namespace assay::reports {
namespace {

namespace lexer = sql::clickhouse;

// Deeper lists are not read, so that the time stays linear.
constexpr int kDeepestList = 50;

// The list that follows the SELECT or WITH at `start`.
Expression list_after(Expression statement, std::size_t start) {
  const Expression rest = lexer::first_select_item(lexer::Cursor(statement, start + 1)).rest();
  int depth = 0;
  for (std::size_t at = 0; at < rest.size(); ++at) {
    depth += lexer::nesting_change(rest[at]);
    const bool ends = rest[at].is_any({"from", "select", "union", "where", "order", "limit", ";"});
    if (depth < 0 || (depth == 0 && ends && (at == 0 || !rest[at - 1].is_any({".", "as"}))))
      return rest.first(at);
  }
  return rest;
}

// Takes the alias off `item`, and returns the name of its column.
std::string take_column_name(Expression& item) {
  const std::size_t size = item.size();
  if (size < 2 || !item.back().is_name() || item.back().is("end")) {
    // PostgreSQL names a column after its function.
    const bool is_call = size > 2 && item[1].is("(");
    return size == 1 || is_call ? to_lower(item.front().value()) : "";
  }
  std::string name = to_lower(item.back().value());
  const lexer::Token& before = item[size - 2];
  if (before.is("as")) {
    item = item.first(size - 2);
  } else if (before.kind != lexer::TokenKind::kSymbol || before.is(")")) {
    item = item.first(size - 1);
  } else if (!before.is(".")) {
    return "";
  }
  return name;
}

bool makes_subtotals(Expression from) {
  if (from.size() < 3) return false;
  return (from[0].is("with") && from[1].is_any({"rollup", "cube", "totals"}) &&
          !from[2].is_any({"as", "("})) ||
         (from[0].is_any({"by", ","}) && from[1].is_any({"rollup", "cube"}) && from[2].is("(")) ||
         (from[0].is("grouping") && from[1].is("sets"));
}

}  // namespace

std::vector<Expression> split_at(Expression expression,
                                 std::initializer_list<std::string_view> signs) {
  std::vector<Expression> parts;
  std::size_t start = 0;
  int depth = 0;
  int cases = 0;
  for (std::size_t at = 0; at < expression.size(); ++at) {
    const lexer::Token& token = expression[at];
    if (depth == 0 && cases == 0 && token.is_any(signs)) {
      parts.push_back(expression.subspan(start, at - start));
      start = at;
    }
    depth += lexer::nesting_change(token);
    if (token.is("case")) ++cases;
    if (token.is("end") && cases > 0) --cases;
  }
  parts.push_back(expression.subspan(start));
  return parts;
}

SelectLists::SelectLists(Expression statement) {
  // The later branches of a union take their names from the first.
  std::vector<std::string> names;
  std::map<int, std::vector<std::string>> names_at_depth;
  const auto read_list = [&](std::size_t start, int depth, bool continues) {
    const bool is_select = statement[start].is("select");
    std::vector<Expression> items = split_at(list_after(statement, start), {","});
    names.clear();
    for (Expression& item : items) {
      if (!names.empty()) item = item.subspan(1);
      names.push_back(take_column_name(item));
    }
    if (continues && names_at_depth[depth].size() == names.size()) names = names_at_depth[depth];
    for (std::size_t at = 0; at < items.size(); ++at) definitions.emplace(names[at], items[at]);
    if (is_select) names_at_depth[depth] = names;
    if (is_select && depth == 0) outermost.push_back(std::move(items));
  };
  int depth = 0;
  bool is_after_union = false;
  for (std::size_t at = 0; at < statement.size(); ++at) {
    const lexer::Token& token = statement[at];
    depth += lexer::nesting_change(token);
    const bool opens_with = token.is("with") && (at == 0 || statement[at - 1].is("("));
    if ((token.is("select") || opens_with) && depth <= kDeepestList)
      read_list(at, depth, is_after_union);
    if (token.is_any({"union", "select"})) is_after_union = token.is("union");
    is_grouped |= depth == 0 && token.is("group");
    const bool ends_with_subtotals = at + 2 == statement.size() && token.is("with") &&
                                     statement.back().is_any({"rollup", "cube", "totals"});
    has_subtotals |= ends_with_subtotals || makes_subtotals(statement.subspan(at));
  }
}

}  // namespace assay::reports
