#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// PostgreSQL 15's own lexer and parser, from libpg_query. Both throw INVALID_SQL.
namespace assay::sql::postgres {

struct Token {
  enum class Kind : std::uint8_t { kComment, kParameter, kSign, kOther };

  Kind kind = Kind::kOther;
  std::string_view text;  // Points into the SQL.

  bool is(char sign) const { return kind == Kind::kSign && text.front() == sign; }
};

std::vector<Token> tokenize(std::string_view sql);

// The statements' trees, as JSON.
std::string parse(std::string_view sql);

// `sql` without the spaces, comments and semicolons at its end.
std::string_view without_ending(std::string_view sql);

}  // namespace assay::sql::postgres
