#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/error.h"
#include "query/sql/clickhouse_lexer.h"

namespace assay::catalog::flow {

using sql::clickhouse::Token;
using sql::clickhouse::TokenKind;

// An error whose message completes "... is traced at model level only: ".
Error untraceable(std::string_view cause);

// A cursor that also cuts its tokens into the parts of a SELECT, each a cursor of its own.
class Tokens : public sql::clickhouse::Cursor {
 public:
  using Cursor::Cursor;

  bool empty() const { return at_end(); }
  // How many tokens are left.
  std::size_t size() const { return rest().size(); }
  Tokens first(std::size_t count) const { return Tokens(rest().first(count)); }

  // Takes an opening bracket and all up to its partner. Returns the tokens between the two.
  Tokens take_brackets();
  // Takes tokens until `is_end` holds outside brackets, given the token before and the rest.
  Tokens take_until(const std::function<bool(const Token&, const Tokens&)>& is_end);
  // Takes a name such as a.b.c, and returns its parts.
  std::vector<std::string> take_dotted_name();

  std::vector<Tokens> split_at_commas() const;
  // Whether the tokens are a SELECT, in any number of brackets.
  bool is_query() const;
};

}  // namespace assay::catalog::flow
