#pragma once

#include "app/assembly.h"
#include "server/http/routes/routes.h"

namespace assay::app {

// Probes the default source and the store, and answers in the profile's shape. Both arguments must
// outlive it.
http::Health health_of(const Settings& settings, const Assembly& assembly);

}  // namespace assay::app
