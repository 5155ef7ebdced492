#include <fmt/core.h>

#include "base/hash.h"
#include "base/text.h"
#include "server/http/routes/mcp_headers.h"
#include "server/http/routes/routes.h"
#include "server/mcp/notifications.h"

namespace assay::http {
namespace {

using mcp::RpcCode;
using mcp::RpcError;

constexpr std::size_t kMaxBatch = 100;
// After this a call's answer becomes a stream, whose comments keep a proxy from giving up on it.
constexpr double kQuietSeconds = 10;

bool accepts(const Incoming& request, std::string_view type) {
  const std::string accept = to_lower(request.header("accept"));
  const auto has = [&](std::string_view range) { return accept.find(range) != std::string::npos; };
  return accept.empty() || has(type) || has("*/*") ||
         has(fmt::format("{}/*", type.substr(0, type.find('/'))));
}

// One POST to /mcp.
class Post {
 public:
  Post(RequestContext& call, Responder& responder, RequestGate& gate)
      : call_(call),
        responder_(responder),
        gate_(gate),
        caller_(gate.admit(call, RequestGate::Query::kMayHoldToken)),
        header_revision_(call.request().header("mcp-protocol-version")),
        takes_json_(accepts(call.request(), "application/json")),
        takes_stream_(accepts(call.request(), "text/event-stream")) {}

  void run() {
    if (!takes_json_ && !takes_stream_)
      throw Refusal(406, "Accept must list application/json and text/event-stream.");
    json::Value body = read_body(call_.request());
    const json::Value id = mcp::id_of(body);
    try {
      if (body.is_array()) {
        run_batch(body.get_array());
      } else {
        run_one(std::move(body));
      }
    } catch (const RpcError& error) {
      throw refusal_of(id, error, header_revision_);
    }
  }

 private:
  // Clients may share a token and an address, so only a session id tells them apart. It is stored
  // nowhere, and any replica takes any.
  Responder::Conversation conversation() {
    const std::string session = call_.request().header("mcp-session-id");
    return {session.empty() ? "" : fmt::format("\n{}\n{}", caller_.id, session),
            gate_.peer_of(call_, caller_, "http"), call_.exchange()->abandoned()};
  }

  // Nothing for a message that has no response.
  std::optional<mcp::Message> take_request(json::Value value) {
    std::optional<mcp::Message> message = mcp::read_message(std::move(value));
    if (message) note_message(call_, *message);
    if (!message || !message->id.is_null()) return message;
    responder_.notice(conversation(), *message);
    return std::nullopt;
  }

  Responder::Response answer(const mcp::Message& request, std::string_view revision) {
    if (!takes_stream_) return responder_.answer(conversation(), request, revision, {});
    Responder::Conversation streaming = conversation();
    streaming.notify = [this](const std::string& text) {
      call_.begin_stream();
      call_.exchange()->send("message", text);
    };
    const CallContext::Heartbeat progress = mcp::progress_for(request, streaming.notify);
    return responder_.answer(streaming, request, revision, [&, waited = Stopwatch()] {
      if (progress) progress();
      if (waited.seconds() > kQuietSeconds) call_.begin_stream();
    });
  }

  void finish(int status, std::string text) {
    if (call_.is_streaming() || (!takes_json_ && status == 200)) {
      call_.finish_stream(text);
    } else {
      call_.reply({status, "application/json", std::move(text)});
    }
  }

  void run_one(json::Value value) {
    const std::optional<mcp::Message> request = take_request(std::move(value));
    if (!request) {
      call_.reply({202});
      return;
    }
    const std::string_view revision = revision_of(call_.request(), *request);
    if (mcp::is_subscription(*request, revision)) {
      listen(*request);
      return;
    }
    if (request->method == "initialize" && revision != mcp::kStatelessRevision)
      call_.add_header("Mcp-Session-Id", random_id(""));
    Responder::Response response = answer(*request, revision);
    finish(status_of(response.error, revision), std::move(response.text));
  }

  void listen(const mcp::Message& request) {
    if (!takes_stream_) throw Refusal(406, "Accept must list text/event-stream.");
    const std::string acknowledgement = mcp::acknowledge_subscription(request);
    call_.leave_open(
        {mcp::write_result(request.id, responder_.server().close_subscription(request.id)),
         gate_.admit_stream(caller_)});
    call_.exchange()->send("message", acknowledgement);
  }

  // In turn, since the batch holds one permit.
  void run_batch(json::Array& batch) {
    if (!is_one_of(header_revision_, {"", mcp::kBatchingRevision}) || batch.empty() ||
        batch.size() > kMaxBatch) {
      throw RpcError(RpcCode::kInvalidRequest,
                     fmt::format("A batch needs protocol version {}, and from 1 to {} messages.",
                                 mcp::kBatchingRevision, kMaxBatch));
    }
    gate_.charge(caller_, batch.size() - 1);
    std::vector<std::string> responses;
    for (json::Value& value : batch) {
      const json::Value id = mcp::id_of(value);
      try {
        if (const auto request = take_request(std::move(value)))
          responses.push_back(answer(*request, revision_of(call_.request(), *request)).text);
      } catch (const RpcError& error) {
        responses.push_back(mcp::write_error(id, error, mcp::kBatchingRevision));
      }
    }
    if (responses.empty()) {
      call_.reply({202});
    } else {
      finish(200, "[" + join(responses, ",") + "]");
    }
  }

  RequestContext& call_;
  Responder& responder_;
  RequestGate& gate_;
  Caller caller_;
  std::string header_revision_;
  bool takes_json_;
  bool takes_stream_;
};

}  // namespace

void add_streamable_routes(std::vector<Route>& routes, Responder& responder, RequestGate& gate) {
  routes.push_back({"POST", "/mcp", Route::Kind::kMcp,
                    [&](const auto& call) { Post(*call, responder, gate).run(); }});
  // A client that starts with one of these must still learn how to sign in.
  for (const char* method : {"GET", "DELETE"}) {
    routes.push_back(
        {method, "/mcp", Route::Kind::kMcp, [&](const auto& call) {
           gate.admit(*call, RequestGate::Query::kMayHoldToken);
           call->reply(
               Reply::text(405, "This server keeps no sessions. Use POST.").with("Allow", "POST"));
         }});
  }
}

}  // namespace assay::http
