#pragma once

#include <algorithm>
#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"

namespace assay::sql::clickhouse {

enum class TokenKind : std::uint8_t {
  kWord,  // A keyword or a bare name: only the parser knows which.
  kQuotedName,
  kString,
  kNumber,
  kSymbol,
  kInvalid,  // An unclosed quote or comment, or a character that ClickHouse does not know.
};

struct Token {
  TokenKind kind = TokenKind::kInvalid;
  std::string_view text;  // Points into the SQL.

  // A symbol, or a bare word in any letter case.
  bool is(std::string_view spelling) const {
    return text.size() == spelling.size() &&
           (kind == TokenKind::kWord || kind == TokenKind::kSymbol) &&
           equals_ignoring_case(text, spelling);
  }
  bool is_any(std::initializer_list<std::string_view> spellings) const {
    return std::ranges::any_of(spellings,
                               [this](std::string_view spelling) { return is(spelling); });
  }
  bool is_name() const { return kind == TokenKind::kWord || kind == TokenKind::kQuotedName; }

  // A name or string without its quotes and escapes.
  std::string value() const;
};

// The tokens of `sql`, without spaces and comments. They end where ClickHouse's own lexer ends
// them, which a property test holds it to. Never fails, and takes linear time.
std::vector<Token> tokenize(std::string_view sql);
// The values of its tokens that are names.
std::set<std::string> names_in(std::string_view sql);

// Steps through tokens. Past the end it sees an empty, invalid one.
class Cursor {
 public:
  Cursor() = default;
  explicit Cursor(std::span<const Token> tokens, std::size_t position = 0)
      : tokens_(tokens), position_(position) {}

  Token peek(std::size_t ahead = 0) const {
    return position_ + ahead < tokens_.size() ? tokens_[position_ + ahead] : Token();
  }
  Token take();
  // Takes the next token if it is one of these.
  bool accept(std::string_view spelling);
  bool accept_any(std::initializer_list<std::string_view> spellings);
  // At an opening bracket of any kind, moves past its partner.
  void skip_brackets();

  bool at_end() const { return position_ >= tokens_.size(); }
  std::size_t position() const { return position_; }
  // The tokens that have not been taken.
  std::span<const Token> rest() const {
    return tokens_.subspan(std::min(position_, tokens_.size()));
  }

 private:
  std::span<const Token> tokens_;
  std::size_t position_ = 0;
};

// Of "INSERT INTO t FORMAT CSV <data>", the part before the data, which is no SQL. Else all of it.
std::string_view without_inline_data(std::string_view sql);

// +1 for an opening bracket, -1 for a closing one, else 0.
int nesting_change(const Token& token);

// The SQL from the start of `first` to the end of `last`.
std::string_view text_between(const Token& first, const Token& last);

}  // namespace assay::sql::clickhouse
