#pragma once

#include "query/sql/translation/expressions.h"

namespace assay::sql::translation {

// A SubLink's body: EXISTS, IN, or a subquery that gives one value. With `is_filter`, the result
// may be false where it should be NULL.
Value subquery(Node body, const Expressions& around, bool is_filter);

}  // namespace assay::sql::translation
