#pragma once

#include "features/semantic/cube/binding.h"

// Which range of time a query asks its rolling windows for.
namespace assay::semantic::cube {

// Whether a window holds every row, wherever it stands.
bool is_endless(const Window& window);

// What all the query's date ranges on the time `member` have in common.
Span range_of(const Model& model, const Binding& binding, const Member& member);

// Where a rolling window lacks a date range, turns the caller's filters on its time into one. As
// filters, they would cut the windows short. Throws a Rejection if they give no one range.
void range_from_filters(const Model& model, const Clock& clock, Binding& binding, Faults& faults);

}  // namespace assay::semantic::cube
