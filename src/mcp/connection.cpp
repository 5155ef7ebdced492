#include "mcp/connection.h"

#include <fmt/core.h>

#include <cmath>

#include "base/text.h"
#include "mcp/task_methods.h"

namespace assay::mcp {
namespace {

constexpr std::size_t kMaxWorkers = 256;
constexpr std::size_t kMaxInFlight = 10'000;
constexpr double kProgressSeconds = 0.5;

// Gathers a batch's responses, and sends them when the last holder lets go.
class Batch {
 public:
  explicit Batch(Connection::Send send) : send_(std::move(send)) {}
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;
  ~Batch() {
    if (!responses_.empty()) send_("[" + join(responses_, ",") + "]");
  }

  void add(std::string response) {
    const std::scoped_lock lock(mutex_);
    responses_.push_back(std::move(response));
  }

 private:
  Connection::Send send_;
  std::mutex mutex_;
  std::vector<std::string> responses_;
};

}  // namespace

Connection::Connection(const Server& server, Peer peer, Send send)
    : server_(server),
      peer_(std::move(peer)),
      send_(std::move(send)),
      workers_(std::in_place, kMaxWorkers) {}

Connection::~Connection() {
  workers_.reset();
  for (const auto& [key, id] : subscriptions_)
    send_(write_result(id, server_.close_subscription(id)));
}

void Connection::receive(std::string_view text) {
  json::Value value;
  try {
    value = json::parse(text);
  } catch (const Error& error) {
    const bool is_too_deep = error.code() == ErrorCode::kTooLarge;
    const std::string message = is_utf8(text) ? error.what() : "The message is not valid UTF-8.";
    refuse(salvage_id(text, text),
           {is_too_deep ? RpcCode::kInvalidRequest : RpcCode::kParseError, message}, send_);
    return;
  }
  if (value.is_array()) {
    receive_batch(value.get_array());
  } else {
    handle(std::move(value), send_);
  }
}

void Connection::refuse_oversize(std::string_view start, std::string_view end) {
  refuse(salvage_id(start, end),
         {RpcCode::kInvalidRequest, fmt::format("The message is too large: the limit is {}.",
                                                readable_size(kMaxMessageBytes))},
         send_);
}

void Connection::receive_batch(json::Array& batch) {
  if (agreed_revision_ != kBatchingRevision || batch.empty() || batch.size() > kMaxInFlight) {
    refuse(nullptr,
           {RpcCode::kInvalidRequest,
            fmt::format("A batch needs protocol version {}, and from 1 to {} messages.",
                        kBatchingRevision, kMaxInFlight)},
           send_);
    return;
  }
  const Reply gather = [responses = std::make_shared<Batch>(send_)](std::string response) {
    responses->add(std::move(response));
  };
  for (json::Value& value : batch) handle(std::move(value), gather);
}

void Connection::handle(json::Value value, const Reply& reply) {
  const json::Value id = id_of(value);
  try {
    std::optional<Message> message = read_message(std::move(value));
    if (!message) return;
    if (!id.is_null()) {
      start(std::move(*message), reply);
    } else if (message->method == "notifications/cancelled") {
      cancel(json::member(message->params, "requestId"));
    }
  } catch (const RpcError& error) {
    refuse(id, error, reply);
  }
}

void Connection::start(Message message, const Reply& reply) {
  const std::string_view revision = latest_revision_ =
      Server::revision_of(message, agreed_revision_);
  if (message.method == "initialize") agreed_revision_ = revision;
  if (message.method == "subscriptions/listen" && revision == kStatelessRevision) {
    if (!json::member(json::member(message.params, "notifications"), "taskIds").is_null())
      require_task_extension(message.params);
    listen(message.id);
  } else if (Server::may_wait(message.method)) {
    submit(std::move(message), revision, reply);
  } else {
    reply(respond(message, revision, {}));
  }
}

void Connection::submit(Message message, std::string_view revision, Reply reply) {
  std::string key = json::write(message.id);
  std::unique_lock lock(mutex_);
  if (in_flight_.size() >= kMaxInFlight) {
    throw RpcError(RpcCode::kInternalError,
                   fmt::format("{} requests are waiting already.", kMaxInFlight));
  }
  const auto [entry, is_new] = in_flight_.try_emplace(key);
  if (!is_new) throw RpcError(RpcCode::kInvalidRequest, "A request with this id is still running.");
  std::stop_token cancellation = entry->second.get_token();
  lock.unlock();
  workers_->submit([this, revision, key = std::move(key), message = std::move(message),
                    reply = std::move(reply), cancellation = std::move(cancellation)] {
    std::string response = respond(message, revision, Control(cancellation, progress_for(message)));
    // Freed first: the client may use the id again as soon as it has the response.
    std::unique_lock relock(mutex_);
    in_flight_.erase(key);
    relock.unlock();
    if (!cancellation.stop_requested()) reply(std::move(response));
  });
}

std::string Connection::respond(const Message& message, std::string_view revision,
                                Control control) const {
  try {
    return write_result(message.id, server_.answer(message.method, {message.params, revision, peer_,
                                                                    std::move(control)}));
  } catch (const RpcError& error) {
    return write_error(message.id, error, revision);
  }
}

// A query's total work is unknown, so its progress is the seconds that it has run.
Control::Heartbeat Connection::progress_for(const Message& message) const {
  const json::Value& token = json::member(json::member(message.params, "_meta"), "progressToken");
  if (!token.is_string() && !token.is_int64()) return {};
  return [this, &token, stopwatch = Stopwatch(), reported = std::make_shared<double>(0)] {
    const double seconds = std::round(stopwatch.seconds() * 10) / 10;
    if (seconds < *reported + kProgressSeconds) return;
    *reported = seconds;
    send_(write_notification("notifications/progress",
                             {{"progressToken", token},
                              {"progress", seconds},
                              {"message", fmt::format("Running for {} s", seconds)}}));
  };
}

// No list changes while the server runs, so it agrees to send none of the notifications.
void Connection::listen(const json::Value& id) {
  if (subscriptions_.size() >= kMaxInFlight) {
    throw RpcError(RpcCode::kInternalError,
                   fmt::format("{} subscriptions are open already.", kMaxInFlight));
  }
  subscriptions_.emplace(json::write(id), id);
  send_(write_notification(
      "notifications/subscriptions/acknowledged",
      {{"notifications", json::Object()}, {"_meta", json::Object{{kSubscriptionKey, id}}}}));
}

void Connection::cancel(const json::Value& id) {
  const std::string key = json::write(id);
  subscriptions_.erase(key);
  const std::scoped_lock lock(mutex_);
  if (const auto found = in_flight_.find(key); found != in_flight_.end())
    found->second.request_stop();
}

bool Connection::is_idle() {
  const std::scoped_lock lock(mutex_);
  return in_flight_.empty();
}

void Connection::cancel_all() {
  const std::scoped_lock lock(mutex_);
  for (auto& [key, source] : in_flight_) source.request_stop();
}

void Connection::refuse(const json::Value& id, const RpcError& error, const Reply& reply) const {
  reply(write_error(id, error, latest_revision_));
}

}  // namespace assay::mcp
