#include "base/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

namespace assay::log {
namespace {

struct Log {
  Log() { logger.set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %l: %v", spdlog::pattern_time_type::utc); }

  spdlog::logger logger{"assay", std::make_shared<spdlog::sinks::stderr_sink_mt>()};
  bool is_json = false;
};

Log& the_log() {
  static Log instance;
  return instance;
}

const RequestScope*& current_request() {
  thread_local const RequestScope* scope = nullptr;
  return scope;
}

void write(spdlog::level::level_enum level, std::string_view message,
           const json::Object& fields = {}) {
  Log& log = the_log();
  if (!log.logger.should_log(level)) return;
  std::string line = log.is_json ? R"("message":)" : std::string(message);
  if (log.is_json) json::write_string(line, message);
  const auto add = [&](std::string_view name) -> std::string& {
    return line.append(log.is_json ? ",\"" : " ").append(name).append(log.is_json ? "\":" : "=");
  };
  if (const RequestScope* request = current_request()) {
    json::write_string(add("request_id"), request->request_id);
    json::write_string(add("trace_id"), request->trace_id);
  }
  for (const auto& field : fields) json::write(add(field.key()), field.value());
  log.logger.log(level, line);
}

}  // namespace

void set_level(std::string_view level) {
  the_log().logger.set_level(spdlog::level::from_str(std::string(level)));
}

void use_json() {
  the_log().is_json = true;
  the_log().logger.set_pattern(R"({"timestamp":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l",%v})",
                               spdlog::pattern_time_type::utc);
}

void debug(std::string_view message) {
  write(spdlog::level::debug, message);
}

void info(std::string_view message) {
  write(spdlog::level::info, message);
}

void warn(std::string_view message) {
  write(spdlog::level::warn, message);
}

void error(std::string_view message) {
  write(spdlog::level::err, message);
}

void event(std::string_view message, const json::Object& fields) {
  write(spdlog::level::info, message, fields);
}

RequestScope::RequestScope(std::string_view request, std::string_view trace)
    : request_id(request), trace_id(trace), outer_(std::exchange(current_request(), this)) {}

RequestScope::~RequestScope() {
  current_request() = outer_;
}

}  // namespace assay::log
