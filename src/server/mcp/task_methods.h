#pragma once

#include "server/mcp/server.h"

// Tasks in their two forms: the extension of the stateless revision, where the server chooses to
// answer with one, and the utility of 2025-11-25, where the client asks for one.
namespace assay::mcp {

void add_task_capabilities(json::Object& capabilities, std::string_view revision);
bool asks_for_task(const Request& request);

// Throws RpcError unless the request declares the extension.
void require_task_extension(const json::Value& params);

// The task that answers a tools/call, or nullopt when the call should get its ordinary result.
std::optional<json::Fields> as_task(const Dispatcher& dispatcher, const Request& request,
                                    const Outcome& outcome);

json::Fields get_task(const Dispatcher& dispatcher, const Request& request);
json::Fields cancel_task(const Dispatcher& dispatcher, const Request& request);
json::Fields update_task(const Dispatcher& dispatcher, const Request& request);
json::Fields await_task_result(const Dispatcher& dispatcher, const Request& request);
json::Fields list_tasks(const Dispatcher& dispatcher, const Request& request);

}  // namespace assay::mcp
