#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "query/engine/dialect.h"
#include "query/sql/names.h"

namespace assay::sql {

// SQL of either dialect as tokens, for changing its text. What comes of that still meets the guard.

bool is_postgres(const engine::Dialect& dialect);

// In double quotes, which the other dialect's lexer also takes for a name.
std::string quote_name(std::string_view name, const engine::Dialect& dialect);

struct Token {
  enum class Kind : std::uint8_t { kWord, kQuotedName, kOther };

  // A sign, or a bare word in any letter case.
  bool is(std::string_view spelling) const;
  bool is_any(std::initializer_list<std::string_view> spellings) const;
  bool is_name() const { return kind != Kind::kOther; }

  Kind kind = Kind::kOther;
  std::string_view text;  // Points into the SQL.
  std::string name;       // As the engine reads it.
  int depth = 0;          // Of the brackets around it.
};

// Where a statement reads a table, or one of its own WITH queries.
struct TableUse {
  sql::TableName name;
  std::string_view text;
  bool lacks_alias = false;  // Whether it could have one, and has none.
  int depth = 0;
  std::size_t clause = 0;        // The same for the tables of one FROM.
  bool is_optional = false;      // Whether a LEFT JOIN brings it in.
  bool is_in_condition = false;  // Whether it is in a subquery of a WHERE, a HAVING or an ON.
  bool is_beside_query = false;  // Whether its FROM also holds a subquery.
};

class SqlText {
 public:
  // `sql` must outlive this. Throws INVALID_SQL.
  SqlText(std::string_view sql, const engine::Dialect& dialect);

  std::span<const Token> tokens() const { return tokens_; }
  // An empty one outside the text, so `at - 1` is safe at the start.
  const Token& at(std::size_t position) const;
  std::string_view between(std::size_t first, std::size_t last) const;

  std::vector<TableUse> table_uses() const;
  // Whether a WITH query has this name.
  bool defines(std::string_view name) const;

  // Without the comments and semicolons at its end, so that it can go in brackets.
  std::string_view statement() const;

 private:
  std::vector<Token> tokens_;
  Token none_;
};

// Changes to parts of a text. Of two that overlap, only the one that starts first is made.
class Edits {
 public:
  explicit Edits(std::string_view text) : text_(text) {}

  void replace(std::string_view part, std::string replacement);
  std::string apply() const;

 private:
  std::string_view text_;
  std::map<std::size_t, std::pair<std::size_t, std::string>> changes_;
};

}  // namespace assay::sql
