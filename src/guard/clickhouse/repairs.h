#pragma once

#include <optional>
#include <string>

#include "guard/clickhouse/statement.h"

namespace assay::guard::clickhouse {

// ClickHouse answers a few standard forms wrongly, and without an error. This gives the statement
// with each of them in an equal form that it gets right, or nothing when there is none to change.
//
// - A LIMIT is pushed into a joined numbers(), so that only its first values are joined.
// - In a subquery on `t AS inner`, `t.x` is read from `inner` and not from the outer `t`.
// - A correlated count() gives NULL where it should give 0.
std::optional<std::string> repair(const Statement& statement);

}  // namespace assay::guard::clickhouse
