#pragma once

#include <functional>

#include "base/call_context.h"
#include "server/mcp/rpc.h"

// What a server says before, or in place of, a response.
namespace assay::mcp {

// A heartbeat that sends progress while `message` is worked on. Empty when the message asked for no
// progress. `message` must outlive the heartbeat.
CallContext::Heartbeat progress_for(const Message& message, std::function<void(std::string)> send);

bool is_subscription(const Message& message, std::string_view revision);
// The notification that acknowledges a subscriptions/listen request. Throws RpcError.
std::string acknowledge_subscription(const Message& message);

}  // namespace assay::mcp
