#pragma once

#include <string_view>
#include <vector>

#include "query/sql/dialect.h"

namespace assay::policy {

// Checks that `rows` is one condition, which cannot reach beyond the brackets that it is put in,
// and returns its placeholders. Throws an Error whose message completes "rows ...".
std::vector<sql::Placeholder> check_condition(std::string_view rows, const sql::Dialect& dialect);

bool takes_list(const sql::Placeholder& placeholder);

}  // namespace assay::policy
