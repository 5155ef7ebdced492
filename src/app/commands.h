#pragma once

#include <string>

#include "app/settings.h"

// Each returns the program's exit status, or throws Error.
namespace assay::app {

int serve(const Settings& settings);
int run_call(const Settings& settings, const std::string& tool, std::string arguments);
int run_demo(const Configuration& configuration);
int run_doctor(const Configuration& configuration);
int run_verify(const Settings& settings, const std::string& reference);
int print_connection(const Configuration& configuration, const std::string& host);
int print_reference(const std::string& page);

// The shell line that makes Claude Code start `command`.
std::string claude_code_line(const std::vector<std::string>& command,
                             const std::map<std::string, std::string>& variables = {});

}  // namespace assay::app
