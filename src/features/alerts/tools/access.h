#pragma once

#include "server/mcp/tool.h"

namespace assay::alerts {

// Alerts read with the server's own account, so this throws NOT_ALLOWED for a caller who has a
// narrower one.
void check_may_see_alerts(const mcp::Call& call);

}  // namespace assay::alerts
