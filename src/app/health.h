#pragma once

#include "toolkit/profile.h"

namespace assay::app {

// What /health checks, and how it answers. What it is given must outlive the result.
http::Health health_of(const toolkit::Profile& profile, const toolkit::Services& services);

}  // namespace assay::app
