#pragma once

#include <atomic>
#include <functional>

#include "base/worker_pool.h"
#include "server/http/listener.h"
#include "server/http/perimeter.h"
#include "server/http/routes/request_context.h"

namespace assay::http {

struct Route {
  enum class Kind : std::uint8_t {
    kPlain,
    kMcp,      // Its body may be as large as a message of MCP.
    kOwnPage,  // A form of this server's own posts to it.
    // For a load balancer or a monitor. It skips the perimeter and the limit on requests, and is
    // called on the listener's thread, so it must not wait. It is not logged unless it fails.
    kProbe,
  };

  std::string method;  // GET also takes HEAD, but for the routes of MCP.
  std::string path;    // Each "{name}" in it stands for one segment.
  Kind kind = Kind::kPlain;
  // Answers a request. It may throw Refusal or Error. Only a probe may keep the RequestContext.
  std::function<void(const std::shared_ptr<RequestContext>&)> handle;
};

// Takes each request through the perimeter to its route, on a thread of its own. It queues nothing:
// beyond its limit, a request is refused.
class Router final : public Handler {
 public:
  Router(std::vector<Route> routes, Perimeter perimeter, std::size_t max_requests,
         telemetry::Metrics& metrics)
      : routes_(std::move(routes)),
        perimeter_(std::move(perimeter)),
        max_requests_(max_requests),
        metrics_(metrics),
        workers_(max_requests) {}

  std::size_t max_body_bytes(const Incoming& head) const override;
  void accept(std::shared_ptr<Exchange> exchange) override;
  void note_refusal(int status, const std::string& socket_address) override;
  bool is_idle() const override { return working_ == 0; }

 private:
  // The route for the request's method and path, or else any route for its path, or null.
  const Route* find(const Incoming& request) const;
  void serve(const Route* route, const std::shared_ptr<RequestContext>& call) const;

  std::vector<Route> routes_;
  Perimeter perimeter_;
  std::size_t max_requests_;
  telemetry::Metrics& metrics_;
  std::atomic<std::size_t> places_taken_ = 0;
  std::atomic<std::size_t> working_ = 0;  // Also counts requests that have just been answered.
  WorkerPool workers_;
};

// What stands for a "{name}" at the end of its route.
std::string last_segment(const Incoming& request);

}  // namespace assay::http
