#pragma once

#include <optional>
#include <string>

#include <map>
#include "query/guard/clickhouse/statement.h"

namespace assay::guard::clickhouse {

// ClickHouse answers a few standard forms wrongly, and without an error. This gives the statement
// with each of them in an equal form that it gets right, or nothing when there is none to change.
//
// - A LIMIT is pushed into a joined numbers(), so that only its first values are joined.
// - In a subquery on `t AS inner`, `t.x` is read from `inner` and not from the outer `t`.
// - A correlated count() gives NULL where it should give 0.
// - GROUP BY stops at the LIMIT, so that a window function sees only some of the groups.
// - With `standardizes_sets`: a bare UNION is refused, and EXCEPT and INTERSECT keep repeated rows.
std::optional<std::string> repair(const Statement& statement, bool standardizes_sets);

// Where each table of a FROM clause starts, and how deep in brackets. They must be balanced.
std::map<std::size_t, std::size_t> table_starts(const std::vector<Token>& tokens);

}  // namespace assay::guard::clickhouse
