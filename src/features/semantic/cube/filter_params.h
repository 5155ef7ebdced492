#pragma once

#include "features/semantic/fragment.h"

namespace assay::semantic::cube {

// Replaces each {FILTER_PARAMS...} and {FILTER_GROUP(...)} with the pieces of a filter group. Other
// references in them stay as written. Throws INVALID_ARGUMENT.
void read_filter_params(Fragment& sql);

}  // namespace assay::semantic::cube
