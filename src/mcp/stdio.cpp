#include "mcp/stdio.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <atomic>

#include "base/file.h"
#include "base/signals.h"
#include "mcp/connection.h"
#include "mcp/line_splitter.h"

namespace assay::mcp {
namespace {

constexpr int kPollMilliseconds = 50;

// The real standard output. Whatever else prints there now reaches standard error.
class Output {
 public:
  Output() : descriptor_(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)) {
    if (!descriptor_) throw system_failure("use standard output");
    dup2(STDERR_FILENO, STDOUT_FILENO);
    // If it is a pipe, a large reply then needs one write instead of many turns with the reader.
    fcntl(descriptor_.get(), F_SETPIPE_SZ, 1 << 18);
  }

  void send(std::string message) {
    message += '\n';
    const std::scoped_lock lock(mutex_);
    try {
      write_all(descriptor_.get(), message, "standard output");
    } catch (const Error&) {
      is_closed_ = true;
    }
  }

  bool is_closed() const { return is_closed_; }

 private:
  Descriptor descriptor_;
  std::mutex mutex_;
  std::atomic<bool> is_closed_ = false;
};

}  // namespace

void serve_stdio(const Server& server, const Caller& caller) {
  const Descriptor signals = catch_ending_signals();
  Output output;
  Connection connection(server, {caller, "stdio"},
                        [&output](std::string message) { output.send(std::move(message)); });
  LineSplitter lines(
      kMaxMessageBytes, [&](std::string_view line) { connection.receive(line); },
      [&](std::string_view start, std::string_view end) {
        connection.refuse_oversize(start, end);
      });

  std::array<pollfd, 2> watched = {pollfd{STDIN_FILENO, POLLIN, 0},
                                   pollfd{signals.get(), POLLIN, 0}};
  auto& [input, ending] = watched;
  std::string buffer(std::size_t{1} << 16U, '\0');
  while (input.fd >= 0 || !connection.is_idle()) {
    poll(watched.data(), watched.size(),
         input.fd >= 0 && connection.is_idle() ? -1 : kPollMilliseconds);
    if (ending.revents != 0 || output.is_closed()) {
      connection.cancel_all();
      return;
    }
    if (input.revents == 0) continue;
    const ssize_t size = read(input.fd, buffer.data(), buffer.size());
    if (size > 0) {
      lines.add({buffer.data(), static_cast<std::size_t>(size)});
    } else if (size == 0 || (errno != EINTR && errno != EAGAIN)) {
      lines.finish_line();
      input.fd = -1;
    }
  }
}

}  // namespace assay::mcp
