#pragma once

#include <functional>
#include <string>
#include <vector>

#include "query/sql/text/sql_text.h"

namespace assay::warehouse {

// Which names in a WHERE surely mean a column of one table.
struct ComparableColumns {
  std::string qualifier;  // The table's alias, or its name.
  // Whether a name is that of a column that the caller sees as it is, and that no alias hides.
  std::function<bool(const std::string&)> includes;
};

struct EarlyConditions {
  std::vector<std::string> found;
  bool are_all = false;  // Whether the WHERE has no other.
};

// The conditions of the WHERE beside `use` that compare a column with constants, and that every row
// of the result meets. No value can make one fail, so they may be tried on hidden rows too. That
// lets the engine use its indexes and partitions, although a barrier stands around the table.
EarlyConditions early_conditions(const sql::SqlText& text, const sql::TableUse& use,
                                 const ComparableColumns& columns, const sql::Dialect& dialect);

}  // namespace assay::warehouse
