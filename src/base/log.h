#pragma once

#include <string_view>

// The program's own log. It goes to standard error: standard output belongs to the protocol.
namespace assay::log {

// One of debug, info, warn, error and off.
void set_level(std::string_view level);

void debug(std::string_view message);
void info(std::string_view message);
void warn(std::string_view message);
void error(std::string_view message);

}  // namespace assay::log
