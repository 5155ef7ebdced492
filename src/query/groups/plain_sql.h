#pragma once

#include <functional>

#include "query/groups/limit.h"
#include "query/sql/dialect.h"

namespace assay::groups {

struct Rewriting {
  Statements statements;
  // The statement without the reads that `statements` limit. This file follows no grammar, so a
  // guard must find that it reads no other rows.
  std::string remainder;
};

// Rewrites SQL that assay did not write. Each table must be read by a SELECT that aggregates it
// alone, unless `is_free` says that it needs no limit. Throws NOT_ALLOWED.
Rewriting limit_groups(std::string_view sql, const sql::Dialect& dialect, Limit limit,
                       const std::function<bool(const sql::TableName&)>& is_free);

// Whether the statement is SELECT * FROM <table> LIMIT 0, or a DESCRIBE or SHOW without a query.
bool asks_for_columns(std::string_view sql, const sql::Dialect& dialect);

// Throws NOT_ALLOWED unless a caller's condition only tests the row at hand.
void check_condition(std::string_view sql, const sql::Dialect& dialect, Limit limit);

}  // namespace assay::groups
