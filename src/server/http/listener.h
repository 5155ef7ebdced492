#pragma once

#include "server/http/message.h"

namespace assay::http {

// Takes the listener's requests. Each function runs on the listener's one thread, and must neither
// wait nor throw.
class Handler {
 public:
  virtual ~Handler() = default;

  virtual std::size_t max_body_bytes(const Incoming& head) const = 0;
  virtual void accept(std::shared_ptr<Exchange> exchange) = 0;
  // Reports a request that the listener answered itself, since it was malformed, too large or too
  // slow.
  virtual void note_refusal(int status, const std::string& socket_address) = 0;
  // Whether the handler has finished with every exchange that it was given.
  virtual bool is_idle() const = 0;
};

// HTTP/1.1 on one thread. A connection that is waiting costs no thread.
class Listener {
 public:
  struct Options {
    std::string host;
    std::uint16_t port = 0;  // 0 for any that is free.
    std::size_t max_connections = 0;
    double read_seconds = 0;  // For a request's head, and for its body to keep coming.
    double drain_seconds = 0;
  };

  // Throws UNAVAILABLE when it cannot listen on that host and port.
  explicit Listener(Options options);
  ~Listener();

  std::uint16_t port() const;

  // Work that goes on apart from any request. Neither function may wait.
  struct Background {
    std::function<bool()> is_idle;
    std::function<void()> abandon;
  };

  // Serves until a signal can be read from `signals`. Then it takes no more requests, and returns
  // when those that it has, and the background, are done. It abandons them after the drain time, or
  // at a second signal. If they will not end even then, it ends the process.
  void run(Handler& handler, Background background, const Descriptor& signals);

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace assay::http
