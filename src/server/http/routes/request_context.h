#pragma once

#include "base/call_context.h"
#include "server/http/message.h"
#include "server/http/network.h"
#include "server/telemetry/metrics.h"

namespace assay::http {

// One request, from its arrival until it is answered, counted and logged. For one thread at a time.
class RequestContext {
 public:
  // `route` names it in the metrics and the log.
  RequestContext(std::shared_ptr<Exchange> exchange, std::string route, Network address,
                 Headers headers, telemetry::Metrics& metrics);
  RequestContext(const RequestContext&) = delete;
  RequestContext& operator=(const RequestContext&) = delete;
  ~RequestContext();

  const Incoming& request() const { return exchange_->request(); }
  const std::shared_ptr<Exchange>& exchange() const { return exchange_; }
  const Network& address() const { return address_; }
  const std::string& request_id() const { return request_id_; }
  const std::string& trace_id() const { return trace_id_; }
  // Takes the trace id from a W3C `traceparent`, if that is one.
  void join_trace(std::string_view parent);

  // Adds a header to the answer, whether that is a reply or a stream.
  void add_header(std::string name, std::string value) {
    headers_.emplace_back(std::move(name), std::move(value));
  }
  // Answers the request. Once a stream has begun, this can only end the stream.
  void reply(Reply reply);
  // Makes the answer a stream, which finish_stream() ends.
  void begin_stream();
  bool is_streaming() const { return is_streaming_; }
  void finish_stream(std::string_view last_message);
  // Answers with a stream that outlives this RequestContext.
  void leave_open(Exchange::Lasting lasting);

  std::string base_url;  // The URL at which the client reached this server.
  json::Object notes;    // For the log line.
  // What the request counts against the server's limit and its caller's. Released just before the
  // answer is sent.
  std::vector<std::shared_ptr<void>> permits;
  bool is_logged = true;

 private:
  void close(int status);

  std::shared_ptr<Exchange> exchange_;
  std::string method_;
  std::string route_;
  Network address_;
  Headers headers_;
  telemetry::Metrics& metrics_;
  std::string request_id_;
  std::string trace_id_;
  Stopwatch stopwatch_;
  bool is_streaming_ = false;
  bool is_closed_ = false;
};

}  // namespace assay::http
