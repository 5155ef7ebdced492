#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "base/json_fields.h"

// JSON-RPC as MCP uses it, and the revisions of MCP.
namespace assay::mcp {

inline constexpr std::size_t kMaxMessageBytes = std::size_t{16} << 20U;

// Newest first. The first is stateless; the others open with `initialize`.
inline constexpr auto kRevisions = std::to_array<std::string_view>(
    {"2026-07-28", "2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"});
inline constexpr std::string_view kStatelessRevision = kRevisions[0];
inline constexpr std::string_view kNewestHandshakeRevision = kRevisions[1];
inline constexpr std::string_view kBatchingRevision = "2025-03-26";

inline constexpr std::string_view kRevisionKey = "io.modelcontextprotocol/protocolVersion";
inline constexpr std::string_view kCapabilitiesKey = "io.modelcontextprotocol/clientCapabilities";

enum class RpcCode : std::int16_t {
  kParseError = -32700,
  kInvalidRequest = -32600,
  kMethodNotFound = -32601,
  kInvalidParams = -32602,
  kInternalError = -32603,
  kResourceNotFound = -32002,  // Only before the stateless revision.
  kHeaderMismatch = -32020,
  kMissingCapability = -32021,
  kUnsupportedRevision = -32022,
};

class RpcError : public std::runtime_error {
 public:
  RpcError(RpcCode code, const std::string& message, json::Object data = {})
      : std::runtime_error(message), code_(code), data_(std::move(data)) {}

  RpcCode code() const { return code_; }
  const json::Object& data() const { return data_; }

 private:
  RpcCode code_;
  json::Object data_;
};

// A request, or with a null id a notification.
struct Message {
  json::Value id;
  std::string method;
  json::Value params;
};

// Throws RpcError for what is not JSON.
json::Value parse_message(std::string_view text);
// Returns nullopt for a response, since assay sends no request. Throws RpcError.
std::optional<Message> read_message(json::Value value);

// The id of a message, or null when it has none that could be answered.
json::Value id_of(const json::Value& message);
// Finds the id of a message that is not valid JSON, from its first and last bytes. Null when it
// cannot.
json::Value salvage_id(std::string_view start, std::string_view end);

std::string write_result(const json::Value& id, const json::Fields& result);
// How an unknown id is written depends on `revision`, which is empty when that is unknown too.
std::string write_error(const json::Value& id, const RpcError& error, std::string_view revision);
std::string write_notification(std::string_view method, json::Object params);

}  // namespace assay::mcp
