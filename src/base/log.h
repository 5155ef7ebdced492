#pragma once

#include <string_view>

#include "base/json.h"

// The program's own log. It goes to standard error: standard output belongs to the protocol.
namespace assay::log {

// One of debug, info, warn, error and off.
void set_level(std::string_view level);
// Makes each line a JSON object. Call it before any thread starts.
void use_json();

void debug(std::string_view message);
void info(std::string_view message);
void warn(std::string_view message);
void error(std::string_view message);
// Logs a message with fields, at the level info.
void event(std::string_view message, const json::Object& fields);

// While one lives, its thread's lines name that request. The ids must outlive it.
class RequestScope {
 public:
  RequestScope(std::string_view request, std::string_view trace);
  RequestScope(const RequestScope&) = delete;
  RequestScope& operator=(const RequestScope&) = delete;
  ~RequestScope();

  const std::string_view request_id;
  const std::string_view trace_id;

 private:
  const RequestScope* outer_;
};

}  // namespace assay::log
