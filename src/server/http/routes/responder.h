#pragma once

#include <map>
#include <mutex>

#include "server/mcp/server.h"
#include "server/telemetry/metrics.h"

namespace assay::http {

// Answers MCP requests for both HTTP transports, and lets a later message cancel one. Thread-safe.
class Responder {
 public:
  // One client's requests. A request's id means something only within its conversation.
  struct Conversation {
    std::string key;  // Empty when the client is unknown: no message can then cancel a request.
    mcp::Peer peer;
    std::stop_token abandoned;
    std::function<void(std::string)> notify;  // As mcp::Request has it.
  };

  struct Response {
    std::string text;
    std::optional<mcp::RpcCode> error;
    bool was_cancelled = false;  // By the client.
  };

  Responder(const mcp::Server& server, telemetry::Metrics& metrics)
      : server_(server), metrics_(metrics) {}

  const mcp::Server& server() const { return server_; }

  Response answer(const Conversation& conversation, const mcp::Message& request,
                  std::string_view revision, CallContext::Heartbeat heartbeat);
  // Takes a notification, which may cancel a request. When two requests of the conversation have
  // that id, it stops neither.
  void notice(const Conversation& conversation, const mcp::Message& notification);

 private:
  const mcp::Server& server_;
  telemetry::Metrics& metrics_;
  std::mutex mutex_;
  std::multimap<std::string, std::stop_source> running_;
};

}  // namespace assay::http
