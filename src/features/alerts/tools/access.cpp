#include "features/alerts/tools/access.h"

#include "base/error.h"

namespace assay::alerts {

void check_may_see_alerts(const mcp::Call& call) {
  if (call.caller.database_role.empty()) return;
  throw Error(ErrorCode::kNotAllowed,
              "Alerts read with the server's own database account, and you have a database role.",
              "Ask someone who signs in without one.");
}

}  // namespace assay::alerts
