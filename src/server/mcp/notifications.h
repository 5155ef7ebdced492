#pragma once

#include <functional>

#include "base/call_context.h"
#include "server/mcp/rpc.h"

// What a server says before, or in place of, a response.
namespace assay::mcp {

// Sends progress for as long as `message` is worked on. Empty when it asked for none. `message`
// must outlive it.
CallContext::Heartbeat progress_for(const Message& message, std::function<void(std::string)> send);

bool is_subscription(const Message& message, std::string_view revision);
// Throws RpcError.
std::string acknowledge_subscription(const Message& message);

}  // namespace assay::mcp
