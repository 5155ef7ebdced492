#pragma once

#include "query/sources/settings.h"
#include "server/serving/settings.h"

namespace assay::toolkit {

// The settings that belong to no one feature. A feature keeps its own in its module.
struct Settings {
  bool serves_http() const { return transport != "stdio"; }

  sources::Settings sources;
  serving::Settings serving;
  std::string profile;
  std::string transport;
  std::vector<std::string> toolsets;
  fs::path home;
  std::string state_url;
  fs::path audit_dir;
  double query_timeout = 0;
  double background_timeout = 0;
  std::int64_t background_queries = 0;
  double schedule_seconds = 0;
  std::int64_t max_rows = 0;
  std::int64_t max_response_bytes = 0;
  double max_export_gb = 0;
  double result_days = 0;
  double result_megabytes = 0;
  std::string log_level;
  std::string log_format;
  fs::path config;

  // Only a profile changes these.
  bool lists_cubes = true;            // Whether discovery shows cubes among the tables.
  bool refuses_large_results = true;  // False where tools keep their own text within the limit.
};

// `profiles` are the names that ASSAY_PROFILE may take, with the default first.
config::Settings declare_settings(Settings& target, std::vector<std::string> profiles);
// Fills in what follows from the resolved values. Throws INVALID_ARGUMENT.
void complete(Settings& settings);

}  // namespace assay::toolkit
