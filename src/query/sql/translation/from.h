#pragma once

#include "query/sql/translation/scope.h"

namespace assay::sql::translation {

// What stands after FROM.
struct Tables {
  std::string sql;
  Columns columns;
};

Tables from_clause(Node list, Context& context, const OuterLookup& outer);

// A query's rows, under the table name `name`.
Tables as_table(Relation relation, std::string_view name, Context& context);

// Gives the first columns the names in a list, as in AS t(a, b).
void rename(std::vector<Field>& columns, Node names);

}  // namespace assay::sql::translation
