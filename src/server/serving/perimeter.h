#pragma once

#include "server/http/perimeter.h"
#include "server/serving/settings.h"

namespace assay::serving {

bool listens_everywhere(const Settings& serving);

// The hosts, origins and proxies that a server on `port` accepts. Throws INVALID_ARGUMENT.
http::Perimeter perimeter_of(const Settings& serving, std::uint16_t port);

}  // namespace assay::serving
