#pragma once

#include <span>
#include <string>
#include <string_view>

#include "query/sql/text/sql_text.h"

namespace assay::sql {

// Whether a name in `text` is that of `column`, of a part of it, or of what it is a part of.
bool names_column(const SqlText& text, std::string_view column);

// False only if `text` reads the table, and can get at none of its columns but by naming it. It is
// true for a star, a whole row, COLUMNS, NATURAL, a list of column aliases, `IN table` and
// `TABLE t`. `columns` are all of the table's, or empty where `t.f` cannot call a function f on a
// whole row.
bool may_read_unnamed_columns(const SqlText& text, std::string_view table,
                              std::span<const std::string> columns);

}  // namespace assay::sql
