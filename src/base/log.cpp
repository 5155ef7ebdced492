#include "base/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

namespace assay::log {
namespace {

spdlog::logger& logger() {
  static spdlog::logger instance = [] {
    spdlog::logger made("assay", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made.set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %l: %v", spdlog::pattern_time_type::utc);
    return made;
  }();
  return instance;
}

}  // namespace

void set_level(std::string_view level) {
  logger().set_level(spdlog::level::from_str(std::string(level)));
}

void debug(std::string_view message) {
  logger().debug(message);
}

void info(std::string_view message) {
  logger().info(message);
}

void warn(std::string_view message) {
  logger().warn(message);
}

void error(std::string_view message) {
  logger().error(message);
}

}  // namespace assay::log
