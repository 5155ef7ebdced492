#pragma once

#include <functional>
#include <string>

#include "base/caller.h"
#include "base/json.h"

namespace assay::mcp {

// A URL at which anyone who has it may, for a time, fetch `path`, such as "/reports/rep_1".
using Linker = std::function<std::string(std::string_view path)>;

// The signed URL of `path`, or null where nothing is served over HTTP.
inline json::Value url_of(const Linker& link, std::string_view path) {
  return link ? json::Value(link(path)) : json::Value();
}

// The other end of a connection.
struct Peer {
  Caller caller;
  std::string transport;  // Such as "stdio".
  // Only an HTTP peer has the members from here on.
  std::string address;
  std::string request_id;
  std::string trace_id;
  Linker link;
};

}  // namespace assay::mcp
