#pragma once

#include <optional>
#include <string>

#include "base/http/connection.h"

namespace assay::engine::remote {

// Where a ClickHouse server is, and how to sign in.
struct Endpoint {
  http::Server server;
  std::string path;  // Of a proxy in front of it.
  std::string user;
  std::string password;
  std::string database;
  std::string role;
  // With a client certificate: "mutual" signs in by it alone; "proxy" and "strict" also send the
  // password.
  std::string tls_mode;
  std::optional<bool> compresses;  // Unset: unless the server is on this machine.
  bool may_use_query_cache = false;

  bool signs_in_by_certificate() const {
    return !server.tls.client_certificate.empty() && (tls_mode.empty() || tls_mode == "mutual");
  }

  // Takes what a clickhouse:// or clickhouses:// URL says, and keeps what it leaves out.
  void read_url(std::string_view text);
  // Fills in the defaults. Both throw INVALID_ARGUMENT with a message that completes "it must be",
  // and that quotes no secret.
  void complete();

  // A URL without the password or options.
  std::string describe() const;
};

}  // namespace assay::engine::remote
