#include "server/mcp/connection.h"

#include <fmt/core.h>

#include "base/text.h"
#include "server/mcp/notifications.h"

namespace assay::mcp {
namespace {

constexpr std::size_t kMaxWorkers = 256;
constexpr std::size_t kMaxInFlight = 10'000;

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

Connection::Work Connection::receive(std::string_view text) {
  json::Value value;
  try {
    value = parse_message(text);
  } catch (const RpcError& error) {
    refuse(salvage_id(text, text), error, send_);
    return {};
  }
  if (!value.is_array()) return handle(std::move(value), send_);
  receive_batch(value.get_array());
  return {};
}

void Connection::delegate(Work work) {
  if (work) workers_->submit(std::move(work));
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
  for (json::Value& value : batch) delegate(handle(std::move(value), gather));
}

Connection::Work Connection::handle(json::Value value, const Reply& reply) {
  const json::Value id = id_of(value);
  try {
    std::optional<Message> message = read_message(std::move(value));
    if (!message) return {};
    if (!id.is_null()) return start(std::move(*message), reply);
    if (message->method == "notifications/cancelled")
      cancel(json::member(message->params, "requestId"));
  } catch (const RpcError& error) {
    refuse(id, error, reply);
  }
  return {};
}

Connection::Work Connection::start(Message message, const Reply& reply) {
  const std::string_view revision = latest_revision_ =
      Server::revision_of(message, agreed_revision_);
  if (message.method == "initialize") agreed_revision_ = revision;
  if (Server::may_wait(message.method)) return enlist(std::move(message), revision, reply);
  if (is_subscription(message, revision)) {
    listen(message);
  } else {
    reply(respond(message, revision, {}));
  }
  return {};
}

Connection::Work Connection::enlist(Message message, std::string_view revision, Reply reply) {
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
  return [this, revision, key = std::move(key), message = std::move(message),
          reply = std::move(reply), cancellation = std::move(cancellation)] {
    std::string response =
        respond(message, revision, CallContext(cancellation, progress_for(message, send_)));
    // Freed first: the client may use the id again as soon as it has the response.
    std::unique_lock relock(mutex_);
    in_flight_.erase(key);
    relock.unlock();
    if (!cancellation.stop_requested()) reply(std::move(response));
  };
}

std::string Connection::respond(const Message& message, std::string_view revision,
                                CallContext context) const {
  try {
    return write_result(message.id, server_.answer(message.method, {message.params, revision, peer_,
                                                                    std::move(context), send_}));
  } catch (const RpcError& error) {
    return write_error(message.id, error, revision);
  }
}

void Connection::listen(const Message& message) {
  std::string acknowledgement = acknowledge_subscription(message);
  if (subscriptions_.size() >= kMaxInFlight) {
    throw RpcError(RpcCode::kInternalError,
                   fmt::format("{} subscriptions are open already.", kMaxInFlight));
  }
  subscriptions_.emplace(json::write(message.id), message.id);
  send_(std::move(acknowledgement));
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
