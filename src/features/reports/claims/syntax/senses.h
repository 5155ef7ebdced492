#pragma once

#include "features/reports/claims/syntax/term.h"

namespace assay::reports::claims {

// Settles what the terms mean beside their neighbours: "from March to May" becomes one span, "over"
// a bound or a preposition, and "three" a value or a count of rows.
void settle_senses(std::vector<Term>& terms);

}  // namespace assay::reports::claims
