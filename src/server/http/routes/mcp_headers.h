#pragma once

#include "server/http/routes/request_context.h"
#include "server/mcp/rpc.h"

// What HTTP says of an MCP message, beside its body.
namespace assay::http {

// The body's JSON. Throws Refusal.
json::Value read_body(const Incoming& request);

// The revision to answer in, once the headers are seen to agree with the body. Throws RpcError.
std::string_view revision_of(const Incoming& request, const mcp::Message& message);

// The answer to a message that cannot be run, with the status that its revision asks for.
Refusal refusal_of(const json::Value& id, const mcp::RpcError& error, std::string_view revision);
// The HTTP status for the response to a request that was run.
int status_of(std::optional<mcp::RpcCode> error, std::string_view revision);

// Adds the message's method, tool and trace to the request's log line.
void note_message(RequestContext& call, const mcp::Message& message);

}  // namespace assay::http
