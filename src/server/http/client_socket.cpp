#include "server/http/client_socket.h"

#include <fmt/core.h>
#include <unistd.h>

#include <boost/asio/post.hpp>

namespace assay::http {
namespace {

using boost::system::error_code;

constexpr std::size_t kKibibyte = 1024;
constexpr std::size_t kSmallRead = 2 * kKibibyte;
constexpr std::size_t kPiece = 64 * kKibibyte;
constexpr std::size_t kMaxHeldBytes = 256 * kKibibyte * kKibibyte;
constexpr std::size_t kMaxQueuedBytes = 64 * kKibibyte * kKibibyte;
// Above the 60 s of common load balancers, so that they are the ones to close.
constexpr double kIdleSeconds = 75;
constexpr double kStalledSeconds = 30;
constexpr double kKeepAliveSeconds = 15;
// Closing with bytes unread would reset the connection, and the client could lose the response.
constexpr double kLingerSeconds = 2;

std::string event_of(std::string_view name, std::string_view data) {
  return fmt::format("event: {}\ndata: {}\n\n", name, data);
}

}  // namespace

class ClientSocket::SocketExchange final : public Exchange {
 public:
  SocketExchange(ClientSocket& socket, Incoming request)
      : socket_(socket.weak_from_this()),
        executor_(socket.socket_.get_executor()),
        number_(socket.request_number_),
        request_(std::move(request)),
        abandoned_(socket.abandonment_.get_token()) {}

  const Incoming& request() const override { return request_; }
  std::stop_token abandoned() const override { return abandoned_; }

  void reply(Reply reply) override {
    post(State::kWorking, [reply = std::move(reply)](ClientSocket& socket) mutable {
      socket.reply(std::move(reply));
    });
  }

  void open_stream(Headers headers, std::optional<Lasting> lasting) override {
    post(State::kWorking, [headers = std::move(headers),
                           lasting = std::move(lasting)](ClientSocket& socket) mutable {
      socket.open_stream(std::move(headers), std::move(lasting));
    });
  }

  void send(std::string_view event, std::string_view data) override {
    post(State::kStreaming,
         [text = event_of(event, data)](ClientSocket& socket) { socket.send(text); });
  }

  void end_stream() override {
    post(State::kStreaming, [](ClientSocket& socket) { socket.end_stream(); });
  }

 private:
  template <class Step>
  void post(State expected, Step step) {
    boost::asio::post(
        executor_, [weak = socket_, number = number_, expected, step = std::move(step)]() mutable {
          const auto socket = weak.lock();
          if (socket && socket->request_number_ == number && socket->state_ == expected)
            step(*socket);
        });
  }

  std::weak_ptr<ClientSocket> socket_;
  boost::asio::io_context::executor_type executor_;
  std::uint64_t number_;
  Incoming request_;
  std::stop_token abandoned_;
};

ClientSocket::ClientSocket(Socket socket, ListenerState& listener_state)
    : socket_(std::move(socket)), listener_state_(listener_state) {
  error_code gone;
  gone = socket_.set_option(boost::asio::ip::tcp::no_delay(true), gone);
  address_ = socket_.remote_endpoint(gone).address().to_string();
}

void ClientSocket::enter(State state) {
  state_ = state;
  in_state_ = {};
}

// NOLINTBEGIN(misc-no-recursion): each of these starts the next, which runs after it has returned.
void ClientSocket::read() {
  const bool is_early = state_ > State::kReading && unread_.size() >= kPiece;
  if (is_reading_ || is_early || !socket_.is_open()) return;
  is_reading_ = true;
  arriving_.resize(state_ == State::kReading || state_ == State::kClosing ? kPiece : kSmallRead);
  arriving_.shrink_to_fit();
  socket_.async_read_some(boost::asio::buffer(arriving_),
                          [self = shared_from_this()](error_code error, std::size_t size) {
                            self->is_reading_ = false;
                            if (error) {
                              self->close();
                            } else {
                              self->take(size);
                            }
                          });
}

void ClientSocket::take(std::size_t size) {
  if (state_ != State::kClosing) unread_.append(arriving_, 0, size);
  parse();
}

void ClientSocket::parse() {
  if (state_ == State::kWaiting && !unread_.empty()) {
    reader_ = std::make_unique<RequestReader>(*listener_state_.handler);
    enter(State::kReading);
  }
  try {
    if (state_ == State::kReading) {
      unread_.erase(0, reader_->read(unread_));
      hold(reader_->body_bytes());
      make_room();
      if (reader_->is_done()) {
        dispatch();
      } else if (reader_->awaits_continue()) {
        queue(write_head(100, {}));
      }
    }
  } catch (const Refusal& refusal) {
    refuse(refusal.reply());
  }
  read();
}

void ClientSocket::hold(std::size_t bytes) {
  if (bytes <= kPiece) bytes = 0;
  listener_state_.held_bytes += bytes - std::exchange(held_bytes_, bytes);
}

// The body that has been coming the longest gives way, so those who stall cannot keep others out.
void ClientSocket::make_room() {
  while (held_bytes_ > 0 && listener_state_.held_bytes > kMaxHeldBytes) {
    ClientSocket* slowest = this;
    for (const auto& other : listener_state_.sockets) {
      if (other->state_ == State::kReading && other->held_bytes_ > 0 &&
          other->in_state_.seconds() > slowest->in_state_.seconds())
        slowest = other.get();
    }
    Reply busy =
        Reply::text(503, "Too many large requests are under way.").with("Retry-After", "1");
    if (slowest == this) throw Refusal(std::move(busy));
    slowest->refuse(std::move(busy));
  }
}

void ClientSocket::dispatch() {
  keeps_alive_ = reader_->keeps_alive();
  knows_chunks_ = reader_->knows_chunks();
  Incoming request = reader_->take();
  reader_.reset();
  if (unread_.empty()) unread_.shrink_to_fit();
  request.socket_address = address_;
  is_head_ = request.method == "HEAD";
  is_new_ = false;
  ++request_number_;
  abandonment_ = {};
  enter(State::kWorking);
  listener_state_.handler->accept(std::make_shared<SocketExchange>(*this, std::move(request)));
}

void ClientSocket::refuse(Reply reply) {
  listener_state_.handler->note_refusal(reply.status, address_);
  reader_.reset();
  hold(0);
  keeps_alive_ = is_head_ = false;
  this->reply(std::move(reply));
}

void ClientSocket::reply(Reply reply) {
  keeps_alive_ = keeps_alive_ && !listener_state_.is_draining;
  const auto size = reply.file ? static_cast<std::size_t>(lseek(reply.file->get(), 0, SEEK_END))
                               : reply.body.size();
  if (!reply.content_type.empty()) reply.headers.emplace_back("Content-Type", reply.content_type);
  if (reply.status != 204) reply.headers.emplace_back("Content-Length", std::to_string(size));
  if (!keeps_alive_) reply.headers.emplace_back("Connection", "close");
  enter(State::kAnswered);
  if (reply.file && !is_head_) {
    lseek(reply.file->get(), 0, SEEK_SET);
    file_ = std::move(reply.file);
    file_bytes_left_ = size;
  }
  queued_ += write_head(reply.status, reply.headers);
  queue(is_head_ ? "" : std::string_view(reply.body));
}

void ClientSocket::open_stream(Headers headers, std::optional<Exchange::Lasting> lasting) {
  headers.emplace_back("Content-Type", "text/event-stream");
  headers.emplace_back("X-Accel-Buffering", "no");
  if (knows_chunks_) headers.emplace_back("Transfer-Encoding", "chunked");
  lasting_ = std::move(lasting);
  if (lasting_) hold(0);
  enter(State::kStreaming);
  queue(write_head(200, headers));
}

void ClientSocket::send(std::string_view events) {
  if (queued_.size() > kMaxQueuedBytes) {
    close();
  } else {
    queue(knows_chunks_ ? fmt::format("{:x}\r\n{}\r\n", events.size(), events)
                        : std::string(events));
  }
}

void ClientSocket::end_stream() {
  enter(State::kAnswered);
  queue(knows_chunks_ ? "0\r\n\r\n" : "");
}

void ClientSocket::queue(std::string_view bytes) {
  queued_ += bytes;
  if (is_writing_) return;
  since_write_ = {};
  write();
}

bool ClientSocket::load_from_file() {
  writing_.resize(std::min(file_bytes_left_, 4 * kPiece));
  const ssize_t size = ::read(file_->get(), writing_.data(), writing_.size());
  file_bytes_left_ -= writing_.size();
  return size == std::ssize(writing_);
}

void ClientSocket::write() {
  if (written_ == writing_.size()) {
    std::string().swap(writing_);
    writing_.swap(queued_);
    written_ = 0;
    if (writing_.empty() && file_bytes_left_ > 0 && !load_from_file()) close();
  }
  is_writing_ = !writing_.empty();
  if (!is_writing_) {
    if (state_ == State::kAnswered) finish_turn();
    return;
  }
  socket_.async_write_some(boost::asio::buffer(writing_) + written_,
                           [self = shared_from_this()](error_code error, std::size_t size) {
                             self->written_ += size;
                             self->since_write_ = {};
                             if (error) {
                               self->close();
                             } else {
                               self->write();
                             }
                           });
}

void ClientSocket::finish_turn() {
  lasting_.reset();
  file_.reset();
  hold(0);
  // Work that goes on after its reply is no longer this connection's to abandon.
  abandonment_ = std::stop_source(std::nostopstate);
  if (keeps_alive_ && !listener_state_.is_draining) {
    enter(State::kWaiting);
  } else {
    enter(State::kClosing);
    unread_.clear();
    ::shutdown(socket_.native_handle(), SHUT_WR);
  }
  parse();
}
// NOLINTEND(misc-no-recursion)

void ClientSocket::tick() {
  const double seconds = in_state_.seconds();
  const bool is_unused = state_ == State::kWaiting &&
                         seconds > (is_new_ ? listener_state_.read_seconds : kIdleSeconds);
  if (is_unused || (state_ == State::kClosing && seconds > kLingerSeconds) ||
      (is_writing_ && since_write_.seconds() > kStalledSeconds)) {
    close();
  } else if (state_ == State::kReading &&
             seconds > listener_state_.read_seconds +
                           (static_cast<double>(reader_->body_bytes()) / kPiece)) {
    refuse(Reply::text(408, "The request came too slowly."));
  } else if (state_ == State::kStreaming && !is_writing_ &&
             since_write_.seconds() > kKeepAliveSeconds) {
    send(": keep-alive\n\n");
  }
}

void ClientSocket::wind_down() {
  if (state_ == State::kWaiting) {
    close();
  } else if (state_ == State::kStreaming && lasting_ && listener_state_.handler->is_idle()) {
    // Posted, so that it comes after the messages that the handler's last work has sent.
    SocketExchange exchange(*this, {});
    if (!lasting_->last_message.empty())
      exchange.send("message", std::exchange(lasting_->last_message, {}));
    exchange.end_stream();
  }
}

void ClientSocket::abandon() {
  abandonment_.request_stop();
}

void ClientSocket::close() {
  const auto self = shared_from_this();
  abandon();
  enter(State::kClosing);
  lasting_.reset();
  hold(0);
  error_code ignored;
  ignored = socket_.close(ignored);
  listener_state_.sockets.erase(self);
}

}  // namespace assay::http
