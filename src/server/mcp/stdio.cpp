#include "server/mcp/stdio.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <atomic>
#include <thread>

#include "base/file.h"
#include "base/log.h"
#include "base/signals.h"
#include "server/mcp/connection.h"
#include "server/mcp/line_splitter.h"

namespace assay::mcp {
namespace {

constexpr int kPollMilliseconds = 50;

// Raised once, for good. Its descriptor is then readable.
class Flag {
 public:
  Flag() : descriptor_(eventfd(0, EFD_CLOEXEC)) {
    if (!descriptor_) throw system_failure("make an event");
  }

  void raise() {
    if (!is_raised_.exchange(true)) eventfd_write(descriptor_.get(), 1);
  }
  bool is_raised() const { return is_raised_; }
  int descriptor() const { return descriptor_.get(); }

 private:
  Descriptor descriptor_;
  std::atomic<bool> is_raised_ = false;
};

// The real standard output. Whatever else prints there now reaches standard error.
class Output {
 public:
  // It stops waiting for a client that does not read once `signals` is readable.
  explicit Output(int signals)
      : descriptor_(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)),
        signals_(signals),
        first_flags_(fcntl(descriptor_.get(), F_GETFL)) {
    if (!descriptor_) throw system_failure("use standard output");
    dup2(STDERR_FILENO, STDOUT_FILENO);
    // If it is a pipe, a large reply then needs one write instead of many turns with the reader.
    fcntl(descriptor_.get(), F_SETPIPE_SZ, 1 << 18);
    // A terminal's flags are also the shell's.
    if (isatty(descriptor_.get()) == 0)
      fcntl(descriptor_.get(), F_SETFL, first_flags_ | O_NONBLOCK);
  }
  ~Output() { fcntl(descriptor_.get(), F_SETFL, first_flags_); }

  void send(std::string message) {
    message += '\n';
    const std::scoped_lock lock(mutex_);
    try {
      if (closed_.is_raised() ||
          write_while_wanted(descriptor_.get(), message, "standard output", signals_))
        return;
    } catch (const Error& error) {
      log::error(error.what());
    }
    closed_.raise();
  }

  const Flag& closed() const { return closed_; }

 private:
  Descriptor descriptor_;
  int signals_;
  int first_flags_;
  std::mutex mutex_;
  Flag closed_;
};

// Standard input, for two threads. The one that reads a lone request answers it itself, since
// waking a worker can take a tenth of a small query's time. The other sleeps unless more comes.
class Input {
 public:
  // When one of `stops` is readable, all work is cancelled.
  Input(Connection& connection, std::array<int, 2> stops)
      : connection_(connection),
        stops_{pollfd{stops[0], POLLIN, 0}, pollfd{stops[1], POLLIN, 0}},
        events_(epoll_create1(EPOLL_CLOEXEC)) {
    for (const int each : {stops[0], stops[1], ended_.descriptor()}) {
      if (!watch(EPOLL_CTL_ADD, each, EPOLLIN)) throw system_failure("watch standard input");
    }
    // epoll refuses a file, which is always ready.
    if (watch(EPOLL_CTL_ADD, STDIN_FILENO, kOneReader)) return;
    always_ready_.emplace().raise();
    watched_ = always_ready_->descriptor();
    if (!watch(EPOLL_CTL_ADD, watched_, kOneReader)) throw system_failure("watch standard input");
  }

  // Returns when all is answered or cancelled.
  void serve() {
    while (!ended_.is_raised()) {
      epoll_event event{};
      const bool has_event = epoll_wait(events_.get(), &event, 1, -1) == 1;
      if (!has_event && errno == EINTR) continue;
      if (const Connection::Work work = take_turn(has_event && event.data.fd == watched_)) {
        work();
        is_working_ = false;
      }
    }
    for (auto stops = stops_; !connection_.is_idle();) {
      if (poll(stops.data(), stops.size(), kPollMilliseconds) <= 0) continue;
      connection_.cancel_all();
      return;
    }
  }

 private:
  static constexpr std::uint32_t kOneReader = EPOLLIN | EPOLLONESHOT;

  bool watch(int operation, int descriptor, std::uint32_t events) const {
    epoll_event event{.events = events, .data = {.fd = descriptor}};
    return epoll_ctl(events_.get(), operation, descriptor, &event) == 0;
  }

  // Returns the work that this thread is to do.
  Connection::Work take_turn(bool is_input) {
    const std::scoped_lock lock(reading_);
    const bool goes_on = is_input && !ended_.is_raised() && read_some() &&
                         watch(EPOLL_CTL_MOD, watched_, kOneReader);
    if (!goes_on) ended_.raise();
    std::vector<Connection::Work> due = std::exchange(due_, {});
    if (due.size() == 1 && !is_working_.exchange(true)) return std::move(due.front());
    for (Connection::Work& work : due) connection_.delegate(std::move(work));
    return {};
  }

  // Returns whether more may come.
  bool read_some() {
    const ssize_t size = read(STDIN_FILENO, buffer_.data(), buffer_.size());
    if (size > 0) lines_.add({buffer_.data(), static_cast<std::size_t>(size)});
    if (size > 0 || (size < 0 && (errno == EINTR || errno == EAGAIN))) return true;
    lines_.finish_line();
    return false;
  }

  Connection& connection_;
  std::array<pollfd, 2> stops_;
  Descriptor events_;
  Flag ended_;
  std::optional<Flag> always_ready_;
  int watched_ = STDIN_FILENO;
  std::atomic<bool> is_working_ = false;  // One thread must stay free to read.

  std::mutex reading_;
  std::string buffer_ = std::string(std::size_t{1} << 16U, '\0');
  std::vector<Connection::Work> due_;
  LineSplitter lines_{kMaxMessageBytes,
                      [this](std::string_view line) {
                        if (auto work = connection_.receive(line)) due_.push_back(std::move(work));
                      },
                      [this](std::string_view start, std::string_view end) {
                        connection_.refuse_oversize(start, end);
                      }};
};

}  // namespace

void serve_stdio(const Server& server, const Caller& caller) {
  // If it is closed, the next descriptor to be made would be read in its place.
  if (fcntl(STDIN_FILENO, F_GETFD) < 0) return;
  const Descriptor signals = catch_ending_signals();
  Output output(signals.get());
  Connection connection(server, {caller, "stdio"},
                        [&output](std::string message) { output.send(std::move(message)); });
  Input input(connection, {signals.get(), output.closed().descriptor()});
  const std::jthread second([&input] { input.serve(); });
  input.serve();
}

}  // namespace assay::mcp
