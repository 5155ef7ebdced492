#pragma once

#include "features/reports/claims/syntax/sentence.h"

namespace assay::reports::claims {

// Fills in the sentence's clauses and phrases.
void split_into_clauses(Sentence& sentence);

}  // namespace assay::reports::claims
