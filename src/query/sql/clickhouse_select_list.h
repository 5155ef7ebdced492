#pragma once

#include "query/sql/clickhouse_lexer.h"

namespace assay::sql::clickhouse {

// Whether an expression can begin with `token`. A keyword that no expression follows is a column's
// name.
bool may_start_expression(const Token& token);

// Moves a cursor that stands after SELECT to the list's first item: past DISTINCT, ALL and TOP.
Cursor first_select_item(Cursor cursor);

}  // namespace assay::sql::clickhouse
