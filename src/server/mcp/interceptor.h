#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/call_context.h"
#include "server/mcp/peer.h"

namespace assay::mcp {

// Is asked before each request that can reach data, and may refuse or change it. Thread-safe.
class Interceptor {
 public:
  struct Question {
    const Peer& peer;
    std::string_view method;  // MCP's name for it, or "download".
    const json::Value& arguments;
    std::string_view tool;  // Empty unless a tool is called.
    std::string_view via;   // As CallRecord has it.
  };

  struct Permission {
    Caller caller;                         // The peer's, with its routing.
    std::optional<json::Value> arguments;  // In place of the caller's.
    std::optional<double> seconds;         // That the call may take.
    std::vector<std::string> overridden;   // The names of all that it set, and no values.
  };

  virtual ~Interceptor() = default;

  // Throws unless the request may go on.
  virtual Permission ask(const Question& question, const CallContext& context) = 0;
  // The HTTP headers that it wants in Caller::headers, in lower case.
  virtual std::span<const std::string> headers() const = 0;
};

// The caller of a request that calls no tool, as `interceptor` permits it. That may be null.
inline Caller permitted_caller(Interceptor* interceptor, const Peer& peer, std::string_view method,
                               const json::Value& arguments, const CallContext& context) {
  if (interceptor == nullptr) return peer.caller;
  return interceptor->ask({peer, method, arguments}, context).caller;
}

}  // namespace assay::mcp
