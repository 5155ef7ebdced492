#pragma once

#include "server/mcp/server.h"

namespace assay::mcp {

// Serves one client on standard input and output. At the end of input it answers what is pending
// and returns; on SIGINT, SIGTERM or SIGHUP, or when the client stops reading, it cancels that
// instead. Call it before any other thread starts, since it takes over those signals.
void serve_stdio(const Server& server, const Caller& caller);

}  // namespace assay::mcp
