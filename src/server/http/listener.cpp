#include "server/http/listener.h"

#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/steady_timer.hpp>

#include "base/error.h"
#include "base/log.h"
#include "server/http/client_socket.h"

namespace assay::http {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;

constexpr std::chrono::milliseconds kTick(200);
constexpr std::chrono::milliseconds kDrainingTick(10);
// The time that abandoned work gets to report its end.
constexpr double kLastWordSeconds = 2;
// Beyond the limit, this many at a time are told so. Others wait to be accepted.
constexpr std::size_t kTurnedAway = 100;
// File descriptors that are kept back for the store, the sources and files.
constexpr std::size_t kSpareDescriptors = 400;

// The usual soft limit is 1,024.
std::size_t make_room_for(std::size_t connections) {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = std::max(limit.rlim_cur,
                            std::min<rlim_t>(limit.rlim_max, 2 * connections + kSpareDescriptors));
  setrlimit(RLIMIT_NOFILE, &limit);
  return std::min(connections, limit.rlim_cur - std::min(kSpareDescriptors, limit.rlim_cur / 2));
}

}  // namespace

class Listener::Loop {
 public:
  explicit Loop(Options options) : options_(std::move(options)) {
    options_.max_connections = make_room_for(options_.max_connections);
    listener_state_.read_seconds = options_.read_seconds;
    try {
      const auto found =
          tcp::resolver(context_).resolve(options_.host, std::to_string(options_.port));
      // "localhost" may name both kinds, and every client can reach this one.
      const auto older = std::find_if(found.begin(), found.end(), [](const auto& entry) {
        return entry.endpoint().address().is_v4();
      });
      acceptor_ = Acceptor(context_, (older == found.end() ? found.begin() : older)->endpoint());
    } catch (const boost::system::system_error& error) {
      throw Error(ErrorCode::kUnavailable,
                  fmt::format("Cannot listen on {} port {}: {}.", options_.host, options_.port,
                              error.code().message()),
                  "Choose another with --host or --port.");
    }
  }

  std::uint16_t port() const { return acceptor_.local_endpoint().port(); }

  void run(Handler& handler, Background background, const Descriptor& signals) {
    background_ = std::move(background);
    listener_state_.handler = &handler;
    signals_.assign(fcntl(signals.get(), F_DUPFD_CLOEXEC, 0));
    await_signal();
    tick();
    context_.run();
  }

 private:
  using Acceptor = asio::basic_socket_acceptor<tcp, asio::io_context::executor_type>;

  using Sockets = std::vector<std::shared_ptr<ClientSocket>>;

  // After a failure, the next tick tries again.
  void accept() {
    if (is_accepting_ || listener_state_.is_draining ||
        listener_state_.sockets.size() >= options_.max_connections + kTurnedAway)
      return;
    is_accepting_ = true;
    acceptor_.async_accept([this](error_code error, Socket socket) {
      is_accepting_ = false;
      if (error) return;
      const auto client = std::make_shared<ClientSocket>(std::move(socket), listener_state_);
      listener_state_.sockets.insert(client);
      if (listener_state_.sockets.size() > options_.max_connections)
        client->refuse(
            Reply::text(503, "The server has too many connections.").with("Retry-After", "1"));
      client->start();
      accept();
    });
  }

  void await_signal() {
    signals_.async_read_some(
        asio::buffer(&signal_, sizeof signal_), [this](error_code error, std::size_t) {
          if (error) return;
          if (listener_state_.is_draining) {
            options_.drain_seconds = std::min(options_.drain_seconds, draining_.seconds());
          } else {
            log::info("Draining: no more requests are taken.");
            listener_state_.is_draining = true;
            draining_ = {};
            acceptor_.close();
            timer_.cancel();
          }
          await_signal();
        });
  }

  // Returns whether all is done.
  bool drain(const Sockets& sockets) const {
    const double overdue = draining_.seconds() - options_.drain_seconds;
    for (const auto& client : sockets) {
      client->wind_down();
      if (overdue > 0) client->abandon();
      if (overdue > kLastWordSeconds) client->close();
    }
    if (overdue > 0) background_.abandon();
    if (listener_state_.sockets.empty() && listener_state_.handler->is_idle() &&
        background_.is_idle())
      return true;
    if (overdue < 2 * kLastWordSeconds) return false;
    // What was acknowledged is stored, so this loses no more than waiting would.
    log::error("Some work would not stop, most likely because the store does not answer.");
    std::_Exit(1);
  }

  void tick() {
    const Sockets sockets(listener_state_.sockets.begin(), listener_state_.sockets.end());
    for (const auto& client : sockets) client->tick();
    if (listener_state_.is_draining && drain(sockets)) {
      signals_.close();
      return;
    }
    accept();
    timer_.expires_after(listener_state_.is_draining ? kDrainingTick : kTick);
    timer_.async_wait([this](error_code /*cancelled*/) { tick(); });
  }

  Options options_;
  asio::io_context context_{1};
  Acceptor acceptor_{context_};
  asio::steady_timer timer_{context_};
  asio::posix::stream_descriptor signals_{context_};
  signalfd_siginfo signal_{};
  ListenerState listener_state_;
  Background background_;
  Stopwatch draining_;
  bool is_accepting_ = false;
};

Listener::Listener(Options options) : loop_(std::make_unique<Loop>(std::move(options))) {}

Listener::~Listener() = default;

std::uint16_t Listener::port() const {
  return loop_->port();
}

void Listener::run(Handler& handler, Background background, const Descriptor& signals) {
  loop_->run(handler, std::move(background), signals);
}

}  // namespace assay::http
