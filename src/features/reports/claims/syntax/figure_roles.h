#pragma once

#include "features/reports/claims/syntax/sentence.h"

namespace assay::reports::claims {

// Settles whether each value is a level or a change, and its place in a list of values.
void settle_figures(Sentence& sentence);

}  // namespace assay::reports::claims
