#pragma once

#include "query/engine/exact/survey.h"

namespace assay::engine::exact {

// For `code` of the form kHidden: whether the server's plan shows it to be a view that computes
// integers, decimals or dates. The plan is all that the account sees of such a view.
bool hides_arithmetic(const ServerCode& code, const TryFetch& fetch);

}  // namespace assay::engine::exact
