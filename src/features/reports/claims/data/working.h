#pragma once

#include "features/reports/claims/data/quantity.h"
#include "features/reports/figures/citation.h"

// Tells what a quantity is, and how it was worked out.
namespace assay::reports::claims {

// Such as "North, March 2025". Empty for all the rows.
std::string describe(const Dataset& dataset, const Rows& rows);
// Such as "revenue for North" or "the growth in revenue for March over February".
std::string describe(const Evaluator& evaluator, const Quantity& quantity);

// The cell that the quantity is, if it is just one.
std::optional<CellPlace> cell_of(const Evaluator& evaluator, const Quantity& quantity);
// A derived figure's receipt: {formula, computed, operands}.
json::Object working_of(const Evaluator& evaluator, const Quantity& quantity);

}  // namespace assay::reports::claims
