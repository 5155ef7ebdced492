#pragma once

#include <string>
#include <string_view>

#include "base/http/connection.h"

namespace assay::http {

// An http:// or https:// URL. Its password and its query may be secrets.
struct Address {
  static bool is_one(std::string_view text);
  // Throws INVALID_ARGUMENT with a message that completes "it must be", and quotes none of `text`.
  static Address parse(std::string_view text);

  // A request to this address, which the caller completes.
  Request request() const;
  // The URL without its secrets.
  std::string describe() const;

  Server server;
  std::string user;
  std::string password;
  std::string path;   // Still encoded, as is the query.
  std::string query;  // With its "?".
};

}  // namespace assay::http
