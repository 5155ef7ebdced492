#pragma once

#include <cstdint>
#include <string>

namespace assay::grafana {

struct Limits {
  std::int64_t min_refresh_seconds = 0;
  std::int64_t max_panels = 0;
};

struct Options {
  bool is_enabled = false;
  std::string url;
  std::string token;
  std::string clickhouse_uid;
  std::string clickhouse_type;
  std::string postgres_uid;
  std::string folder_uid;
  double timeout_seconds = 0;
  std::int64_t schema_version = 0;
  Limits limits;
};

}  // namespace assay::grafana
