#pragma once

#include "base/decimal.h"

namespace assay::reports {

// Rounds half away from zero. `places` may be negative.
Decimal rounded(Decimal number, int places);

// An empty format gives separators and at most two decimals, or three significant digits below 1.
// Throws INVALID_ARGUMENT for a format that docs/how-to/reports.md does not list.
std::string format_number(const Decimal& number, std::string_view format = {});

}  // namespace assay::reports
