#pragma once

#include "query/sql/translation/scope.h"

namespace assay::sql::translation {

// What a query's rows are for.
enum class Use : std::uint8_t {
  kRows,
  kResult,  // Of the whole statement.
  kExists,
  kValue,  // When the Relation has no SQL, its one column's value stands alone.
};

// A {"SelectStmt": ...}, which may be a UNION or VALUES.
Relation query(Node statement, Context& context, const OuterLookup& outer, Use use = Use::kRows);

// Refuses `construct` for any name that `outer` has.
OuterLookup refusing(OuterLookup outer, std::string_view construct);

}  // namespace assay::sql::translation
