#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "query/sql/dialect.h"
#include "query/sql/names.h"
#include "query/sql/token.h"

namespace assay::sql {

// A place where a statement reads a table, or one of its own WITH queries.
struct TableUse {
  TableName name;
  std::string_view text;         // The name as it is written, pointing into the SQL.
  bool lacks_alias = false;      // Whether the table could have an alias there, and has none.
  int depth = 0;                 // How many brackets are around the name.
  std::size_t clause = 0;        // A number that the tables of one FROM share.
  bool is_optional = false;      // Whether a LEFT JOIN brings the table in.
  bool is_in_condition = false;  // Whether it is in a subquery of a WHERE, a HAVING or an ON.
  bool is_beside_query = false;  // Whether its FROM also holds a subquery.
};

// SQL of any dialect as tokens, for finding the parts to rewrite:
//
//   const SqlText text(sql, dialect);
//   Edits edits(sql);
//   for (const TableUse& use : text.table_uses()) edits.replace(use.text, "other");
//   edits.apply();
//
// It follows no grammar, so only the guard can say for certain which tables a statement reads.
class SqlText {
 public:
  // `sql` must outlive this. Throws INVALID_SQL.
  SqlText(std::string_view sql, const Dialect& dialect);

  std::span<const Token> tokens() const { return tokens_; }
  // The token at `position`, or an empty token outside the text: at(position - 1) is always safe.
  const Token& at(std::size_t position) const;
  // The SQL from the start of the token `first` to the end of the token `last`.
  std::string_view between(std::size_t first, std::size_t last) const;

  std::vector<TableUse> table_uses() const;
  // Whether a WITH query has this name.
  bool defines(std::string_view name) const;

  // The SQL without the comments and semicolons at its end, so that it can go in brackets.
  std::string_view statement() const;

 private:
  std::vector<Token> tokens_;
  Token none_;
};

}  // namespace assay::sql
