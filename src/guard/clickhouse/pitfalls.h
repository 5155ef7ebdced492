#pragma once

#include <string>
#include <vector>

#include "guard/clickhouse/statement.h"

namespace assay::guard::clickhouse {

// Warnings for forms that mean something else in ClickHouse than their writer most likely thinks.
std::vector<std::string> find_pitfalls(const Statement& statement);

}  // namespace assay::guard::clickhouse
