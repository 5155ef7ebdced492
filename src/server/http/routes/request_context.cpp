#include "server/http/routes/request_context.h"

#include <cmath>

#include "base/crypto.h"
#include "base/log.h"
#include "base/text.h"

namespace assay::http {
namespace {

constexpr std::size_t kTraceDigits = 32;
// nginx's number for it.
constexpr int kClientLeft = 499;

bool is_plain_id(std::string_view id) {
  constexpr std::size_t kMaxBytes = 128;
  return !id.empty() && id.size() <= kMaxBytes &&
         std::ranges::all_of(id, [](char c) { return is_word_char(c) || c == '-' || c == '.'; });
}

}  // namespace

RequestContext::RequestContext(std::shared_ptr<Exchange> exchange, std::string route,
                               Network address, Headers headers, telemetry::Metrics& metrics)
    : exchange_(std::move(exchange)),
      method_(is_one_of(request().method, {"GET", "HEAD", "POST", "DELETE", "OPTIONS"})
                  ? request().method
                  : "OTHER"),
      route_(std::move(route)),
      address_(address),
      headers_(std::move(headers)),
      metrics_(metrics),
      request_id_(request().header("x-request-id")) {
  const std::string digits = to_hex(random_bytes(24));
  trace_id_ = digits.substr(0, kTraceDigits);
  if (!is_plain_id(request_id_)) request_id_ = digits.substr(kTraceDigits);
  join_trace(request().header("traceparent"));
  headers_.insert(headers_.end(), {{"X-Request-Id", request_id_},
                                   {"Cache-Control", "no-store"},
                                   {"X-Content-Type-Options", "nosniff"}});
  metrics_.begin_request(method_, route_);
}

RequestContext::~RequestContext() {
  if (!is_closed_) reply(Reply::text(500, "The request was not answered."));
}

// In place, since a log scope may be looking at it.
void RequestContext::join_trace(std::string_view parent) {
  const std::vector<std::string> parts = split(parent, '-');
  if (parts.size() >= 4 && parts[1].size() == kTraceDigits &&
      parts[1].find_first_not_of("0123456789abcdef") == std::string::npos &&
      parts[1].find_first_not_of('0') != std::string::npos)
    std::ranges::copy(parts[1], trace_id_.begin());
}

// Before the answer goes, so that a client that has it finds its permits free and its request
// counted.
void RequestContext::close(int status) {
  is_closed_ = true;
  permits.clear();
  if (exchange_->abandoned().stop_requested()) status = kClientLeft;
  const double seconds = stopwatch_.seconds();
  metrics_.end_request(method_, route_, status, seconds);
  if (!is_logged && status < 400) return;
  // The route and never the target, whose query may hold a token.
  notes.insert({{"method", method_},
                {"path", route_},
                {"status", status},
                {"duration_ms", std::round(seconds * 1e5) / 100},
                {"address", address_.text()}});
  const log::RequestScope scope(request_id_, trace_id_);
  log::event("request", notes);
}

void RequestContext::reply(Reply reply) {
  if (is_closed_) return;
  close(reply.status);
  if (is_streaming_) {
    exchange_->end_stream();
    return;
  }
  std::ranges::move(headers_, std::back_inserter(reply.headers));
  exchange_->reply(std::move(reply));
}

void RequestContext::begin_stream() {
  if (!std::exchange(is_streaming_, true))
    exchange_->open_stream(std::move(headers_), std::nullopt);
}

void RequestContext::finish_stream(std::string_view last_message) {
  begin_stream();
  close(200);
  exchange_->send("message", last_message);
  exchange_->end_stream();
}

void RequestContext::leave_open(Exchange::Lasting lasting) {
  close(200);
  exchange_->open_stream(std::move(headers_), std::move(lasting));
}

}  // namespace assay::http
