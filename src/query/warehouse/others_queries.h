#pragma once

#include "query/guard/guard.h"

namespace assay::warehouse {

// All callers reach a database as one account, so its views of that account's activity show each
// the SQL of the others. Throws NOT_ALLOWED when anyone but an admin asks for one.
void keep_from_others_queries(const guard::Admission& admission, const CallContext& context);

}  // namespace assay::warehouse
