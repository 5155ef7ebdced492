#include "server/auth/password.h"
#include "server/http/routes/mcp_headers.h"
#include "server/http/routes/routes.h"
#include "server/mcp/notifications.h"

namespace assay::http {
namespace {

// The transport of 2024-11-05: responses come on one stream, and requests by POST.
class Sessions {
 public:
  Sessions(Responder& responder, Reception& reception)
      : responder_(responder), reception_(reception) {}

  void open(Visit& visit) {
    const Caller caller = reception_.admit(visit, Reception::Query::kIgnored);
    const auto permit = reception_.admit_stream(caller);
    const std::string id = auth::new_secret("").substr(0, kIdDigits);
    std::unique_lock lock(mutex_);
    Session& session = sessions_[id] = {caller.id, visit.exchange()};
    lock.unlock();
    visit.leave_open({.keepsake = std::shared_ptr<void>(&session, [this, id, permit](Session*) {
                        const std::scoped_lock relock(mutex_);
                        sessions_.erase(id);
                      })});
    visit.exchange()->send("endpoint", "/messages/?session_id=" + id);
  }

  void post(Visit& visit) {
    const Caller caller = reception_.admit(visit, Reception::Query::kIgnored);
    const std::string& id = visit.request().query["session_id"];
    const Session session = find(id, caller);
    json::Value body = read_body(visit.request());
    const json::Value request_id = mcp::id_of(body);
    std::optional<mcp::Message> message;
    try {
      message = mcp::read_message(std::move(body));
    } catch (const mcp::RpcError& error) {
      throw refusal_of(request_id, error, session.revision);
    }
    if (message) note_message(visit, *message);
    const Responder::Conversation conversation{
        id, reception_.peer_of(visit, caller, "sse"), session.stream->abandoned(),
        [&session](const std::string& text) { session.stream->send("message", text); }};
    const bool is_request = message && !message->id.is_null();
    if (message && !is_request) responder_.notice(conversation, *message);
    // The work goes on after the POST is answered, and counts against the limits until it ends.
    decltype(visit.permits) permits;
    if (is_request) permits.swap(visit.permits);
    visit.reply(Reply::text(202, "Accepted"));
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
  Reception& reception_;
  std::mutex mutex_;
  std::map<std::string, Session> sessions_;
};

}  // namespace

void add_sse_routes(std::vector<Route>& routes, Responder& responder, Reception& reception) {
  const auto sessions = std::make_shared<Sessions>(responder, reception);
  routes.push_back({"GET", "/sse", Route::Kind::kMcp,
                    [sessions](const auto& visit) { sessions->open(*visit); }});
  routes.push_back({"POST", "/messages/", Route::Kind::kMcp,
                    [sessions](const auto& visit) { sessions->post(*visit); }});
}

}  // namespace assay::http
