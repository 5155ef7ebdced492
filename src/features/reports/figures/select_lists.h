#pragma once

#include <map>

#include "query/sql/clickhouse_lexer.h"

namespace assay::reports {

using Expression = std::span<const sql::clickhouse::Token>;

// The parts of `expression` between the tokens `signs` that are in no bracket and no CASE. Each
// part but the first starts with its sign.
std::vector<Expression> split_at(Expression expression,
                                 std::initializer_list<std::string_view> signs);

// What a statement selects, as far as its words tell. It follows no grammar and knows no scopes, so
// a name has the definitions that it has anywhere in the statement. It points into the tokens.
struct SelectLists {
  explicit SelectLists(Expression statement);

  std::multimap<std::string, Expression> definitions;  // By name, in lower case.
  std::vector<std::vector<Expression>> outermost;      // The items of each branch of a union.
  bool is_grouped = false;                             // Whether the outermost has a GROUP BY.
  bool has_subtotals = false;                          // Whether any has a ROLLUP or the like.
};

}  // namespace assay::reports
