#pragma once

#include <string>

#include "query/sql/clickhouse_syntax.h"

namespace assay::engine::exact {

// The statement with the forms that need no types to mend:
//
// - ORDER BY and LIMIT after a UNION, EXCEPT or INTERSECT apply to all of it.
// - In a subtotal row, a key is NULL.
// - A column that is referred to as "sum(x)" gets that alias, since its expression may change.
// - In values(), a date or a fraction is converted by a call, which can be checked.
// - A number beyond 64 bits is converted from its digits, not from a float.
// - APPLY(sum) becomes a lambda, in which the call can be checked.
//
// Throws INVALID_SQL for WITH TOTALS, whose row ClickHouse sends apart from the result.
std::string standardize(const sql::clickhouse::Syntax& statement);

}  // namespace assay::engine::exact
