#pragma once

#include "query/engine/exact/survey.h"

namespace assay::engine::exact {

// The most rows that any SELECT in `definition`, which is that of `code`, could read from its
// tables and joins. Infinite if nothing bounds them.
double most_rows_in(const Syntax& definition, const ServerCode& code, Definitions& definitions,
                    const TryFetch& fetch, const CallContext& context);

}  // namespace assay::engine::exact
