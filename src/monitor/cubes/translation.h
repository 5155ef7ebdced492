#pragma once

#include "monitor/sql_text.h"

namespace assay::monitor {

// For a statement that ClickHouse runs over a copy of PostgreSQL's rows: mends the forms that it
// would take, and answer with less precision. Returns warnings of those that cannot be mended.
std::vector<std::string> keep_postgres_precision(const SqlText& text, Edits& edits);

}  // namespace assay::monitor
