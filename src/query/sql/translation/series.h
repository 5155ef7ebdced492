#pragma once

#include "query/sql/translation/scope.h"

namespace assay::sql::translation {

// The rows of a call of generate_series. Refuses any other function.
Relation series(Node call, Context& context, const OuterLookup& outer);

}  // namespace assay::sql::translation
