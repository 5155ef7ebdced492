#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <set>

#include "base/call_context.h"
#include "server/http/request_reader.h"

namespace assay::http {

class ClientSocket;
using Socket =
    boost::asio::basic_stream_socket<boost::asio::ip::tcp, boost::asio::io_context::executor_type>;

// What the sockets of one listener share.
struct ListenerState {
  Handler* handler = nullptr;
  double read_seconds = 0;
  std::set<std::shared_ptr<ClientSocket>> sockets;
  std::size_t held_bytes = 0;  // The size of the large bodies that are being read or worked on.
  bool is_draining = false;
};

// One client's connection: its requests in turn, and their responses. It is read all the while, so
// that a client that leaves is noticed. For the listener's thread only.
class ClientSocket : public std::enable_shared_from_this<ClientSocket> {
 public:
  ClientSocket(Socket socket, ListenerState& listener_state);

  void start() { read(); }
  void refuse(Reply reply);
  // Applies the time limits.
  void tick();
  // Called while the server drains. Closes the socket if no request is under way.
  void wind_down();
  void abandon();
  void close();

 private:
  class SocketExchange;
  enum class State : std::uint8_t { kWaiting, kReading, kWorking, kStreaming, kAnswered, kClosing };

  void read();
  void take(std::size_t size);
  void parse();
  void hold(std::size_t bytes);
  void make_room();
  void dispatch();

  void reply(Reply reply);
  void open_stream(Headers headers, std::optional<Exchange::Lasting> lasting);
  void send(std::string_view events);
  void end_stream();
  void queue(std::string_view bytes);
  void write();
  bool load_from_file();
  void finish_turn();
  void enter(State state);

  Socket socket_;
  ListenerState& listener_state_;
  std::string address_;
  State state_ = State::kWaiting;
  Stopwatch in_state_;
  bool is_new_ = true;

  std::string arriving_;
  std::string unread_;
  bool is_reading_ = false;
  std::unique_ptr<RequestReader> reader_;
  std::size_t held_bytes_ = 0;

  // Counts the requests, so that a late answer cannot reach a later one.
  std::uint64_t request_number_ = 0;
  std::stop_source abandonment_{std::nostopstate};
  bool keeps_alive_ = false;
  bool knows_chunks_ = false;
  bool is_head_ = false;
  std::optional<Exchange::Lasting> lasting_;

  std::string queued_;
  std::string writing_;
  std::size_t written_ = 0;
  bool is_writing_ = false;
  Stopwatch since_write_;
  std::shared_ptr<const Descriptor> file_;
  std::size_t file_bytes_left_ = 0;
};

}  // namespace assay::http
