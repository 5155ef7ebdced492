#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "base/file.h"
#include "base/json.h"

namespace assay::app {

// An MCP server in a process of its own, and a client that speaks to it over stdio.
class ServerProcess {
 public:
  // Starts `command`, and completes the handshake.
  explicit ServerProcess(std::vector<std::string> command);
  ServerProcess(const ServerProcess&) = delete;
  ServerProcess& operator=(const ServerProcess&) = delete;
  // Ends its input, and waits for it.
  ~ServerProcess();

  // The tool's result, or its {"error": ...}. Throws UNAVAILABLE when the protocol fails.
  json::Object call(std::string_view tool, json::Object arguments);

 private:
  json::Value request(std::string_view method, json::Object params);
  std::string read_line();

  pid_t process_ = 0;
  Descriptor socket_;
  std::string unread_;
  int last_id_ = 0;
};

}  // namespace assay::app
