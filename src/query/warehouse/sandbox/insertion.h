#pragma once

#include <span>

#include "query/warehouse/sandbox/fit.h"

namespace assay::warehouse {

// Inserts `rows`, which is a statement from VALUES or SELECT on, if every value fits its column. No
// `columns` stand for all.
void insert_rows(engine::embedded::TemporaryEngine& temporary, Fitter& fitter,
                 std::string_view table, std::span<const std::string> columns,
                 std::string_view rows, const CallContext& context);

// A decimal literal as a string, so that ClickHouse does not read it as a float. Anything else
// comes back as it is.
std::string with_all_digits(std::string_view value);

}  // namespace assay::warehouse
