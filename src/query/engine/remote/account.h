#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "query/engine/clickhouse/settings.h"
#include "query/engine/remote/client.h"

namespace assay::engine::remote {

// A replica then first catches up with what was written through another.
inline constexpr clickhouse::Setting kLatestRows{"select_sequential_consistency", "1"};

// Reads every table that merges its rows as FINAL, even behind a view.
inline constexpr clickhouse::Setting kFinal{"final", "1"};

inline constexpr const char* kScanLimit = "max_bytes_to_read";

// What assay would like of one query.
struct RequestedSettings {
  bool may_write = false;
  bool may_use_query_cache = false;
  bool wants_standard_answers = false;
  bool wants_latest_rows = false;
  bool wants_final = false;
  double seconds = 0;  // Infinite for no limit.
  std::int64_t memory_bytes = 0;
  std::uint64_t scan_bytes = 0;  // 0 for no limit.
};

// The settings that an account runs with, and which of them it may change. An account with
// readonly=1 may change none, so nothing here may be needed for a query to work.
class Account {
 public:
  // Gives the rows that the constructor takes.
  static std::string survey_sql();
  explicit Account(const std::vector<std::vector<std::string>>& survey);

  // Those of the requested settings that the account may change.
  Settings settings_for(const RequestedSettings& requested) const;
  // The locked settings that can leave rows out of a result.
  const std::vector<std::string>& cutters() const { return cutters_; }
  // Whether the server may answer from its query cache, whatever settings a query is sent with.
  bool is_locked_to_cache() const;
  // Says what a locked setting can make a result, such as "partial".
  std::string hazard(const std::string& setting, std::string_view effect) const;

  // Whether the server can be told to fail a query that reads more than `bytes`.
  bool can_limit_scan(std::uint64_t bytes) const;

  bool is_read_only() const { return value_of("readonly") != "0"; }
  bool can_have(const std::string& name, std::string_view value) const;
  // Empty for a setting that this server lacks.
  std::string value_of(const std::string& name) const;

  const std::string& version() const { return version_; }
  const std::string& time_zone() const { return time_zone_; }
  const std::string& database() const { return database_; }

 private:
  struct Setting {
    std::string value;
    bool is_locked = false;
    std::optional<double> least;
    std::optional<double> most;
  };

  void request(const clickhouse::Setting& wanted, Settings& chosen) const;
  void request_all(std::span<const clickhouse::Setting> group, Settings& chosen) const;

  std::map<std::string, Setting> settings_;
  Settings usual_;  // What every query is sent with.
  std::vector<std::string> cutters_;
  std::string version_;
  std::string time_zone_;
  std::string database_;
};

}  // namespace assay::engine::remote
