#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "base/error.h"
#include "query/sql/clickhouse_lexer.h"

namespace assay::catalog::flow {

using sql::clickhouse::Token;
using sql::clickhouse::TokenKind;

// Its message completes "... is traced at model level only: ".
Error untraceable(std::string_view cause);

// A run of tokens, taken from the front. Past its end it sees an empty, invalid token.
class Tokens {
 public:
  Tokens() = default;
  explicit Tokens(std::span<const Token> tokens) : tokens_(tokens) {}

  bool empty() const { return tokens_.empty(); }
  std::size_t size() const { return tokens_.size(); }
  Token peek(std::size_t ahead = 0) const { return ahead < size() ? tokens_[ahead] : Token(); }
  Tokens first(std::size_t count) const { return Tokens(tokens_.first(count)); }

  Token take();
  bool accept(std::string_view spelling);
  bool accept_any(std::initializer_list<std::string_view> spellings);
  // At an opening bracket: what is between it and its partner.
  Tokens take_brackets();
  // Up to where `is_end` holds, outside brackets. It is given the token before, and the rest.
  Tokens take_until(const std::function<bool(const Token&, const Tokens&)>& is_end);
  // The parts of a.b.c.
  std::vector<std::string> take_dotted_name();

  std::vector<Tokens> split_at_commas() const;
  // Whether they are a SELECT, in any number of brackets.
  bool is_query() const;

 private:
  std::span<const Token> tokens_;
};

}  // namespace assay::catalog::flow
