#pragma once

#include "features/reports/claims/reading.h"

namespace assay::reports::claims {

struct Readings {
  std::vector<Reading> all;
  bool names_absent = false;  // The phrase names something that no result has.
};

// What the value of a phrase may be stating, the likeliest first. Only the rows and columns that
// the sentence names are used. With `is_for_each`, the rows that it leaves open stay open, so that
// each can be tested.
Readings readings_of(std::span<const Binding> bindings, const Phrase& phrase,
                     bool is_for_each = false, bool is_stepwise = false);

}  // namespace assay::reports::claims
