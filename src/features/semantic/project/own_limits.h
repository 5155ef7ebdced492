#pragma once

#include <functional>

#include "base/json.h"

namespace assay::semantic::project {

// A rolling window or a time_shift reads past the caller's filters and date range, and must not
// read past the project's. The two can look alike, so `rewrite` is given a query without the
// caller's. What it then adds goes into `rewritten` as the project's own. Both are Cube's JSON
// queries.
void mark_own_limits(const json::Object& asked,
                     const std::function<json::Object(const json::Object&)>& rewrite,
                     json::Object& rewritten);

}  // namespace assay::semantic::project
