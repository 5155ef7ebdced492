#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace assay::semantic {

// In single braces, it starts a string value that is percent-encoded.
inline constexpr std::string_view kValueMark = "value:";

struct Piece {
  enum class Kind : std::uint8_t {
    kText,
    kWord,     // A bare or quoted name that stands alone, and so may be a column.
    kDivide,   // The sign "/", outside the arguments of an aggregate.
    kType,     // The scalar type in CAST(x AS type).
    kLiteral,  // The string `text`.
    kBraces,   // What stood in braces. A loader replaces it with one of the kinds below.

    kAlias,       // Of the table `table`.
    kColumn,      // `text` of that table.
    kSource,      // The table's own name or SELECT.
    kDimension,   // Its dimension `index`, at the grain `text` if that is not empty.
    kMetric,      // The model's metric `index`.
    kItem,        // A dimension or entity by its dbt name, `text`.
    kMetricItem,  // The metric `text` for each of the entity `detail`.

    // Cube's FILTER_PARAMS. A group has members, each followed by its SQL, and then an end.
    kFilterGroup,
    kFilterColumn,    // Of the member `text`. Its SQL is what the query's filters test.
    kFilterFunction,  // Likewise. Its SQL is a condition on `index` values of such a filter.
    kFilterValue,     // The value at `index`.
    kFilterEnd,
  };

  Kind kind = Kind::kText;
  std::string text;
  std::string detail;      // For kBraces, the column in {...}.column.
  bool is_column = false;  // For kWord: whether it is no keyword, type or unit.
  std::size_t table = 0;
  std::size_t index = 0;
  std::vector<std::size_t> path;  // The tables to join through, ending at `table`.
};

// SQL that a model's author wrote, without its comments and cut where it refers to something.
struct Fragment {
  enum class Braces : std::uint8_t { kNone, kSingle, kDouble };

  // Throws INVALID_ARGUMENT for what could reach outside its place in a statement: an open quote,
  // unbalanced brackets or a semicolon.
  static Fragment scan(std::string_view sql, Braces braces = Braces::kNone);

  bool empty() const { return pieces.empty(); }
  // Whether it is one name and no more.
  bool is_name() const { return pieces.size() == 1 && pieces[0].kind == Piece::Kind::kWord; }

  std::string text;  // As written.
  std::vector<Piece> pieces;
  bool has_aggregate = false;
};

}  // namespace assay::semantic
