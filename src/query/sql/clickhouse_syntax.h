#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace assay::sql::clickhouse {

// A part of a SELECT, and where it stands in the text, which ClickHouse's own trees do not tell.
// It serves to rewrite a statement. Whether a statement is safe is the guard's to say.
struct Syntax {
  enum class Kind : std::uint8_t {
    // One or more kSelect or kBrackets, joined by UNION, EXCEPT or INTERSECT.
    kQuery,
    // Its children are its clauses.
    kSelect,
    // Named with, select, from, prewhere, where, group, totals, having, window, qualify, order,
    // limit
    // or settings. A GROUP BY with ROLLUP, CUBE or GROUPING SETS is named subtotals, and lists each
    // key.
    // A call's clauses are filter, and over or frame. A table's are final and sample.
    kClause,
    // A kName, kCall or kBrackets, then any kAlias and clauses. Named left, right or full when an
    // outer join brings it in.
    kTable,
    // `name AS (query)` in a WITH clause.
    kCommonTable,
    // A function or an operator, under the function's name in lower case. Its operands come first.
    kCall,
    // Round brackets: around one expression, a query, or the items of a tuple.
    kBrackets,
    // `expression AS name`, or a table's alias alone.
    kAlias,
    // Named by its last part. A qualifier is its child.
    kName,
    kNumber,
    // Named by its value.
    kString,
    // A parameter, a star, an array and whatever else has only its children to tell.
    kOther,
  };

  Kind kind = Kind::kOther;
  std::string_view text;  // Points into the statement.
  std::string name;
  std::vector<Syntax> children;  // In the order of the text.

  bool is(Kind wanted, std::string_view named) const { return kind == wanted && name == named; }
  // Null when it has none of that name.
  const Syntax* clause(std::string_view named) const;
  // The children before the first clause.
  std::span<const Syntax> operands() const;
  // Without any brackets that hold only it.
  const Syntax& unbracketed() const;
  bool is_subquery() const {
    return kind == Kind::kBrackets && children.size() == 1 && children[0].kind == Kind::kQuery;
  }

  // Its text, with each child replaced by what `write` gives for it.
  std::string spliced(const std::function<std::string(const Syntax&)>& write) const;
  // Text that is equal for two spellings of one expression. Without `has_qualifiers`, t.x is x.
  std::string canonical(bool has_qualifiers) const;
};

// Reads a SELECT that ClickHouse has accepted. Throws INVALID_SQL for a form that it does not know.
Syntax parse_select(std::string_view sql);

}  // namespace assay::sql::clickhouse
