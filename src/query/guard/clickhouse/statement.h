#pragma once

#include <string_view>
#include <vector>

#include <optional>
#include "query/guard/guard.h"
#include "query/sql/clickhouse_lexer.h"

namespace assay::guard::clickhouse {

using sql::clickhouse::Cursor;
using sql::clickhouse::Token;
using sql::clickhouse::TokenKind;

// One statement's tokens, which point into the caller's SQL.
struct Statement {
  std::vector<Token> tokens;  // Never empty.
  StatementKind kind = StatementKind::kSelect;

  std::string_view text() const { return text_between(tokens.front(), tokens.back()); }

  // Whether it is a plain SELECT with no limit of its own, which one more cannot change.
  bool accepts_limit() const;
};

// The checks that must pass before the text may be shown to the engine's parser at all: there, a
// second statement, an OUTFILE or a SETTINGS clause would take effect.
Statement read_statement(std::string_view sql);

// As read_statement(), for a statement that starts as a write does, whose SETTINGS may be a
// table's. Nothing for any other statement.
std::optional<Statement> read_write(std::string_view sql);

}  // namespace assay::guard::clickhouse
