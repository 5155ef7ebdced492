#include "server/http/routes/mcp_headers.h"

#include <fmt/core.h>

#include "base/crypto.h"
#include "base/text.h"
#include "server/mcp/server.h"

namespace assay::http {
namespace {

using mcp::RpcCode;
using mcp::RpcError;

// The parameter that Mcp-Name repeats, or nothing.
std::string_view named_parameter(std::string_view method) {
  if (is_one_of(method, {"tools/call", "prompts/get"})) return "name";
  if (is_one_of(method, {"tasks/get", "tasks/update", "tasks/cancel"})) return "taskId";
  return method == "resources/read" ? "uri" : "";
}

std::optional<std::string> decoded(std::string_view value) {
  if (!std::ranges::all_of(value, is_ascii)) return std::nullopt;
  if (!value.ends_with("?=") || !consume(value, "=?base64?")) return std::string(value);
  return value.size() < 2 ? std::nullopt : from_base64(value.substr(0, value.size() - 2));
}

void expect(const Incoming& request, std::string_view name, std::string_view wanted,
            bool may_be_encoded = false) {
  const std::string key = to_lower(name);
  const std::string given = request.header(key);
  if (request.has_header(key) && (may_be_encoded ? decoded(given) : given) == wanted) return;
  throw RpcError(
      RpcCode::kHeaderMismatch,
      fmt::format("The header {} must be {}, as the body has it.", name, abbreviate(wanted)));
}

}  // namespace

json::Value read_body(const Incoming& request) {
  if (request.media_type() != "application/json")
    throw Refusal(415, "Content-Type must be application/json.");
  if (!is_one_of(to_lower(request.header("content-encoding")), {"", "identity"}))
    throw Refusal(415, "The body must not be compressed.");
  try {
    return mcp::parse_message(request.body);
  } catch (const RpcError& error) {
    throw refusal_of(mcp::salvage_id(request.body, request.body), error,
                     request.header("mcp-protocol-version"));
  }
}

std::string_view revision_of(const Incoming& request, const mcp::Message& message) {
  const json::Value& stated =
      json::member(json::member(message.params, "_meta"), mcp::kRevisionKey);
  if (stated.is_string()) expect(request, "MCP-Protocol-Version", json::text_of(stated));
  const std::string header = request.header("mcp-protocol-version");
  // The header came with the revision after that one.
  const auto* named =
      std::ranges::find(mcp::kRevisions, header.empty() ? mcp::kBatchingRevision : header);
  if (named == mcp::kRevisions.end() && (stated.is_string() || message.method != "initialize"))
    throw mcp::unsupported_revision(header);
  const bool is_stateless = header == mcp::kStatelessRevision;
  // It tells a client that tries each era which of them it has reached.
  if (is_stateless && stated.is_string() && is_one_of(message.method, {"initialize", "ping"}))
    throw RpcError(RpcCode::kMethodNotFound,
                   fmt::format("This revision has no {}.", message.method));
  const std::string_view revision = mcp::Server::revision_of(
      message, is_stateless || named == mcp::kRevisions.end() ? "" : *named);
  if (revision != mcp::kStatelessRevision) return revision;
  expect(request, "Mcp-Method", message.method);
  const json::Value& name = json::member(message.params, named_parameter(message.method));
  if (name.is_string()) expect(request, "Mcp-Name", json::text_of(name), /*may_be_encoded=*/true);
  return revision;
}

Refusal refusal_of(const json::Value& id, const RpcError& error, std::string_view revision) {
  return Refusal({error.code() == RpcCode::kMethodNotFound ? 404 : 400, "application/json",
                  mcp::write_error(id, error, revision)});
}

int status_of(std::optional<RpcCode> error, std::string_view revision) {
  if (revision != mcp::kStatelessRevision) return 200;
  if (error == RpcCode::kMethodNotFound) return 404;
  return error == RpcCode::kMissingCapability ? 400 : 200;
}

void note_message(RequestContext& call, const mcp::Message& message) {
  call.notes["mcp_method"] = abbreviate(message.method);
  if (message.method == "tools/call")
    call.notes["tool"] = abbreviate(json::text_of(json::member(message.params, "name")));
  call.join_trace(
      json::text_of(json::member(json::member(message.params, "_meta"), "traceparent")));
}

}  // namespace assay::http
