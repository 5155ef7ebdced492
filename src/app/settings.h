#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "config/resolve.h"

namespace assay::app {

struct Settings {
  fs::path home;
  std::vector<fs::path> data;
  std::vector<std::string> databases;
  std::vector<std::string> toolsets;
  double query_timeout = 0;
  std::int64_t max_rows = 0;
  std::int64_t max_response_bytes = 0;
  double max_query_memory_gb = 0;
  double result_days = 0;
  double result_megabytes = 0;
  fs::path audit_dir;
  std::string log_level;
  fs::path config;
};

// Every setting, each writing to its member of `target`.
std::vector<config::Setting> declare_settings(Settings& target);

struct Configuration {
  Settings settings;
  config::Resolution resolution;
};

// From `flags`, the environment, ./.env and the YAML file, in that order of precedence.
Configuration load_configuration(const config::Layer& flags);

// The flags that give another assay process the same settings, wherever it starts.
std::vector<std::string> flags_for(const Configuration& configuration);

// This program's own file.
fs::path program_path();

}  // namespace assay::app
