#include "server/http/routes/router.h"

#include <sched.h>

#include "base/log.h"
#include "base/text.h"
#include "server/auth/limiter.h"
#include "server/mcp/rpc.h"

namespace assay::http {
namespace {

using Kind = Route::Kind;

constexpr std::size_t kMaxFormBytes = std::size_t{64} << 10U;
constexpr const char* kNoRoute = "other";

std::string_view without_end_slash(std::string_view path) {
  return path.size() > 1 && path.ends_with('/') ? path.substr(0, path.size() - 1) : path;
}

bool has_path(const Route& route, std::string_view path) {
  std::string_view pattern = without_end_slash(route.path);
  if (!contains(pattern, '{')) return pattern == without_end_slash(path);
  for (std::size_t blank = pattern.find('{'); blank != std::string_view::npos;
       blank = pattern.find('{')) {
    if (!consume(path, pattern.substr(0, blank)) || path.empty() || path.starts_with('/'))
      return false;
    pattern.remove_prefix(pattern.find('}') + 1);
    path.remove_prefix(std::min(path.find('/'), path.size()));
  }
  return pattern == path;
}

bool has_method(const Route& route, std::string_view method) {
  return route.method == method ||
         (method == "HEAD" && route.method == "GET" && route.kind != Kind::kMcp);
}

// Whoever asked may be a stranger, so the cause of a fault goes only to the log.
Reply reply_to(const Error& error) {
  switch (error.code()) {
    case ErrorCode::kInvalidArgument: return Reply::text(400, error.what());
    case ErrorCode::kNotAllowed: return Reply::text(403, error.what());
    case ErrorCode::kNotFound: return Reply::text(404, error.what());
    case ErrorCode::kInternal: return Reply::text(500, "assay failed. Its log has the cause.");
    default:
      log::error(error.with_hint());
      return Reply::text(503, "assay cannot answer now. Its log has the cause.")
          .with("Retry-After", "5");
  }
}

// A worker that wakes then waits for the running one to pause, instead of displacing it. Under load
// that saves a quarter of the switches between threads.
void use_batch_scheduling() {
  thread_local bool is_set = false;
  const sched_param priority{};
  if (!std::exchange(is_set, true)) sched_setscheduler(0, SCHED_BATCH, &priority);
}

void attempt(RequestContext& call, const std::function<void()>& work) {
  const log::RequestScope scope(call.request_id(), call.trace_id());
  try {
    work();
  } catch (const Refusal& refusal) {
    call.reply(refusal.reply());
  } catch (const auth::Throttled& limit) {
    call.reply(Reply::text(429, limit.what()).with("Retry-After", std::to_string(limit.seconds())));
  } catch (const std::exception& exception) {
    call.reply(reply_to(as_error(exception)));
  }
}

}  // namespace

std::string last_segment(const Incoming& request) {
  return request.path.substr(request.path.rfind('/') + 1);
}

const Route* Router::find(const Incoming& request) const {
  const Route* found = nullptr;
  for (const Route& route : routes_) {
    if (!has_path(route, request.path)) continue;
    found = &route;
    if (has_method(route, request.method)) break;
  }
  return found;
}

std::size_t Router::max_body_bytes(const Incoming& head) const {
  const Route* route = find(head);
  return route != nullptr && route->kind == Kind::kMcp ? mcp::kMaxMessageBytes : kMaxFormBytes;
}

void Router::serve(const Route* route, const std::shared_ptr<RequestContext>& call) const {
  const Incoming& request = call->request();
  call->base_url = perimeter_.admit(request, route != nullptr && route->kind == Kind::kOwnPage);
  if (route == nullptr) throw Refusal(404, "There is nothing here. MCP is served at /mcp.");
  if (has_method(*route, request.method)) {
    route->handle(call);
    return;
  }
  std::vector<std::string> methods;
  for (const Route& other : routes_) {
    if (other.path == route->path) methods.push_back(other.method);
  }
  const std::string allowed = join(methods, ", ");
  call->reply((request.method == "OPTIONS" ? Reply{204} : Reply::text(405, "Use " + allowed + "."))
                  .with("Allow", allowed));
}

void Router::accept(std::shared_ptr<Exchange> exchange) {
  const Incoming& request = exchange->request();
  const Route* route = find(request);
  auto call = std::make_shared<RequestContext>(
      std::move(exchange), route == nullptr ? kNoRoute : route->path,
      perimeter_.address_of(request), perimeter_.sharing_for(request), metrics_);
  if (route != nullptr && route->kind == Kind::kProbe && has_method(*route, request.method)) {
    call->is_logged = false;
    attempt(*call, [&] { route->handle(call); });
    return;
  }
  if (places_taken_ >= max_requests_) {
    call->reply(
        Reply::text(503, "The server is at its limit of requests.").with("Retry-After", "1"));
    return;
  }
  ++working_;
  ++places_taken_;
  call->permits.emplace_back(&places_taken_, [](std::atomic<std::size_t>* taken) { --*taken; });
  workers_.submit([this, route, call = std::move(call)]() mutable {
    use_batch_scheduling();
    attempt(*call, [&] { serve(route, call); });
    call.reset();
    --working_;
  });
}

void Router::note_refusal(int status, const std::string& socket_address) {
  metrics_.begin_request("OTHER", kNoRoute);
  metrics_.end_request("OTHER", kNoRoute, status, 0);
  log::event("refused unread", {{"status", status}, {"address", socket_address}});
}

}  // namespace assay::http
