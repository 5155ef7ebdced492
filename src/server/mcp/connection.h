#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>

#include "base/worker_pool.h"
#include "server/mcp/server.h"

namespace assay::mcp {

// One client's stream of messages: its agreed revision and its requests in flight.
//
// One thread at a time gives it messages, and is never kept waiting by a slow request.
class Connection {
 public:
  // Called from any thread, with one whole message. It must not throw.
  using Send = std::function<void(std::string)>;
  // Answers a request that may take long. It must be run once, on any thread.
  using Work = std::function<void()>;

  Connection(const Server& server, Peer peer, Send send);
  // Waits until every pending request is answered.
  ~Connection();

  // Takes one message, and returns the work that is left to answer it, if any.
  [[nodiscard]] Work receive(std::string_view text);
  // Refuses a message beyond kMaxMessageBytes, of which only the two ends were kept.
  void refuse_oversize(std::string_view start, std::string_view end);

  // The next three functions are thread-safe. delegate() runs `work` on one of the connection's own
  // threads.
  void delegate(Work work);
  bool is_idle();
  void cancel_all();

 private:
  // Takes the response to one message. It is not called when there is none.
  using Reply = Send;

  void receive_batch(json::Array& batch);
  Work handle(json::Value value, const Reply& reply);
  Work start(Message message, const Reply& reply);
  Work enlist(Message message, std::string_view revision, Reply reply);
  std::string respond(const Message& message, std::string_view revision, CallContext context) const;
  void listen(const Message& message);
  void cancel(const json::Value& id);
  void refuse(const json::Value& id, const RpcError& error, const Reply& reply) const;

  const Server& server_;
  Peer peer_;
  Send send_;
  std::string_view agreed_revision_;
  std::string_view latest_revision_;
  std::map<std::string, json::Value> subscriptions_;

  std::mutex mutex_;
  std::map<std::string, std::stop_source> in_flight_;  // By the id's JSON.
  std::optional<WorkerPool> workers_;
};

}  // namespace assay::mcp
