#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/call_context.h"
#include "base/error.h"
#include "base/file.h"

namespace assay::http {

struct Tls {
  bool verifies = true;
  fs::path ca_certificate;  // In place of the system's.
  fs::path client_certificate;
  fs::path client_key;      // Empty when the certificate's file holds it.
  std::string server_name;  // Sent and checked in place of the host.
};

struct Server {
  bool is_secure = false;
  std::string host;
  std::uint16_t port = 0;
  Tls tls;
  double connect_seconds = 10;

  std::string address() const { return host + ":" + std::to_string(port); }
};

struct Request {
  std::string target;  // The path and query, encoded.
  std::vector<std::string> headers;
  std::string user;  // For basic authentication, unless empty.
  std::string password;
  std::string body;
  fs::path body_file;  // Streamed in place of `body`.
  // Whether it may be sent again when a kept connection turns out to be dead.
  bool is_repeatable = true;
  bool is_get = false;  // It then has no body.
  std::string content_type = "application/octet-stream";
};

// The exchange itself failed, whatever the status.
class Failure : public Error {
 public:
  using Error::Error;
};

// Requests to one server, one at a time, over a connection that is kept open. It follows no
// redirect. One thread at a time.
class Connection {
 public:
  explicit Connection(Server server);
  ~Connection();

  // Drops what is left of the last response.
  void start(Request request);
  // The next bytes of the body as they were sent, valid until the next call. None at its end.
  std::string_view read(const CallContext& context);
  // Drops the bytes that arrive within `patience`, and says whether the response has ended.
  bool discard(std::chrono::milliseconds patience);

  // Whether the server can have seen the request.
  bool has_sent() const;
  // The status and the headers are known once read() has returned.
  long status() const;
  std::string header(const char* name) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace assay::http
