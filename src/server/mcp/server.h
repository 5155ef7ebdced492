#pragma once

#include <string>

#include "server/mcp/dispatcher.h"
#include "server/mcp/rpc.h"

namespace assay::mcp {

struct Identity {
  std::string name;
  std::string version;
  std::string instructions;
};

struct Request {
  const json::Value& params;
  std::string_view revision;
  const Peer& peer;
  CallContext context;
  // Sends a message ahead of the response. Empty where none can be sent.
  std::function<void(std::string)> notify;
};

// Answers the methods of MCP, in any revision and over any transport. It keeps no state, and is
// thread-safe.
class Server {
 public:
  Server(const Dispatcher& dispatcher, Identity identity)
      : dispatcher_(dispatcher), identity_(std::move(identity)) {}

  // The revision that `message` is to be answered in. `agreed` is that of the connection's
  // `initialize`, or empty. Throws RpcError.
  static std::string_view revision_of(const Message& message, std::string_view agreed);
  // Whether answering may wait for data, and so belongs on a worker.
  static bool may_wait(std::string_view method);

  // Returns the result of one method. Throws RpcError.
  json::Fields answer(std::string_view method, const Request& request) const;
  // The result that ends a subscriptions/listen request.
  json::Fields close_subscription(const json::Value& id) const;

 private:
  json::Fields result_of(std::string_view method, const Request& request) const;
  json::Object server_info() const;
  json::Fields as_stateless(json::Fields result, json::Object meta) const;

  const Dispatcher& dispatcher_;
  Identity identity_;
};

RpcError unsupported_revision(std::string_view wanted);

inline constexpr std::string_view kSubscriptionKey = "io.modelcontextprotocol/subscriptionId";

}  // namespace assay::mcp
