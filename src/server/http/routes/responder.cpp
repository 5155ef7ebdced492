#include "server/http/routes/responder.h"

#include "base/finally.h"

namespace assay::http {
namespace {

std::string key_of(const Responder::Conversation& conversation, const json::Value& id) {
  return json::write(id) + conversation.key;
}

}  // namespace

Responder::Response Responder::answer(const Conversation& conversation, const mcp::Message& request,
                                      std::string_view revision, CallContext::Heartbeat heartbeat) {
  const Stopwatch stopwatch;
  std::stop_source stop;
  const std::stop_callback relay(conversation.abandoned, [&] { stop.request_stop(); });
  std::unique_lock lock(mutex_);
  const auto entry = running_.emplace(key_of(conversation, request.id), stop);
  lock.unlock();
  const Finally forget([&] {
    const std::scoped_lock relock(mutex_);
    running_.erase(entry);
  });

  Response response;
  try {
    response.text = mcp::write_result(
        request.id,
        server_.answer(request.method,
                       {request.params, revision, conversation.peer,
                        CallContext(stop.get_token(), std::move(heartbeat)), conversation.notify}));
  } catch (const mcp::RpcError& error) {
    response = {mcp::write_error(request.id, error, revision), error.code()};
  }
  response.was_cancelled = stop.stop_requested() && !conversation.abandoned.stop_requested();
  metrics_.note_message(
      response.error == mcp::RpcCode::kMethodNotFound ? "unknown" : request.method, !response.error,
      stopwatch.seconds());
  return response;
}

void Responder::notice(const Conversation& conversation, const mcp::Message& notification) {
  if (notification.method != "notifications/cancelled" || conversation.key.empty()) return;
  const std::string key = key_of(conversation, json::member(notification.params, "requestId"));
  const std::scoped_lock lock(mutex_);
  if (running_.count(key) == 1) running_.find(key)->second.request_stop();
}

}  // namespace assay::http
