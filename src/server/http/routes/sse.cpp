#include "server/auth/password.h"
#include "server/http/routes/mcp_headers.h"
#include "server/http/routes/routes.h"
#include "server/mcp/notifications.h"

namespace assay::http {
namespace {

// The transport of 2024-11-05: responses come on one stream, and requests by POST.
class Sessions {
 public:
  Sessions(Responder& responder, RequestGate& gate) : responder_(responder), gate_(gate) {}

  void open(RequestContext& call) {
    const Caller caller = gate_.admit(call, RequestGate::Query::kIgnored);
    const auto permit = gate_.admit_stream(caller);
    const std::string id = auth::new_secret("").substr(0, kIdDigits);
    std::unique_lock lock(mutex_);
    Session& session = sessions_[id] = {caller.id, call.exchange()};
    lock.unlock();
    call.leave_open({.held = std::shared_ptr<void>(&session, [this, id, permit](Session*) {
                       const std::scoped_lock relock(mutex_);
                       sessions_.erase(id);
                     })});
    call.exchange()->send("endpoint", "/messages/?session_id=" + id);
  }

  void post(RequestContext& call) {
    const Caller caller = gate_.admit(call, RequestGate::Query::kIgnored);
    const std::string& id = call.request().query["session_id"];
    const Session session = find(id, caller);
    json::Value body = read_body(call.request());
    const json::Value request_id = mcp::id_of(body);
    std::optional<mcp::Message> message;
    try {
      message = mcp::read_message(std::move(body));
    } catch (const mcp::RpcError& error) {
      throw refusal_of(request_id, error, session.revision);
    }
    if (message) note_message(call, *message);
    const Responder::Conversation conversation{
        id, gate_.peer_of(call, caller, "sse"), session.stream->abandoned(),
        [&session](const std::string& text) { session.stream->send("message", text); }};
    const bool is_request = message && !message->id.is_null();
    if (message && !is_request) responder_.notice(conversation, *message);
    // The work goes on after the POST is answered, and counts against the limits until it ends.
    decltype(call.permits) permits;
    if (is_request) permits.swap(call.permits);
    call.reply(Reply::text(202, "Accepted"));
    if (!is_request) return;
    const std::string response = answer(session, conversation, *message);
    permits.clear();
    if (!response.empty()) session.stream->send("message", response);
  }

 private:
  static constexpr std::size_t kIdDigits = 32;

  struct Session {
    std::string owner;
    std::shared_ptr<Exchange> stream;
    std::string_view revision;  // Empty before `initialize`.
  };

  Session find(const std::string& id, const Caller& caller) {
    if (id.empty())
      throw Refusal(400, "session_id is missing. GET /sse gives the address to post to.");
    const std::scoped_lock lock(mutex_);
    const auto found = sessions_.find(id);
    if (found != sessions_.end() && found->second.owner == caller.id) return found->second;
    throw Refusal(
        404,
        "This process has no such session. Behind a load balancer, use /mcp or sticky sessions.");
  }

  // Empty for one that was cancelled.
  std::string answer(const Session& session, const Responder::Conversation& conversation,
                     const mcp::Message& request) {
    std::string_view revision;
    try {
      revision = mcp::Server::revision_of(request, session.revision);
    } catch (const mcp::RpcError& error) {
      return mcp::write_error(request.id, error, session.revision);
    }
    if (request.method == "initialize") {
      const std::scoped_lock lock(mutex_);
      if (const auto found = sessions_.find(conversation.key); found != sessions_.end())
        found->second.revision = revision;
    }
    Responder::Response response = responder_.answer(
        conversation, request, revision, mcp::progress_for(request, conversation.notify));
    return response.was_cancelled ? "" : std::move(response.text);
  }

  Responder& responder_;
  RequestGate& gate_;
  std::mutex mutex_;
  std::map<std::string, Session> sessions_;
};

}  // namespace

void add_sse_routes(std::vector<Route>& routes, Responder& responder, RequestGate& gate) {
  const auto sessions = std::make_shared<Sessions>(responder, gate);
  routes.push_back(
      {"GET", "/sse", Route::Kind::kMcp, [sessions](const auto& call) { sessions->open(*call); }});
  routes.push_back({"POST", "/messages/", Route::Kind::kMcp,
                    [sessions](const auto& call) { sessions->post(*call); }});
}

}  // namespace assay::http
