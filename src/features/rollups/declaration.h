#pragma once

#include "features/rollups/cron.h"
#include "features/semantic/model.h"
#include "features/semantic/query.h"

namespace assay::rollups {

// For how long rows stay fresh. All times are Unix milliseconds.
struct RefreshKey {
  // Until when rows that were read at `read_at` are fresh. With `sql`, they stay so after that for
  // as long as its result is the same.
  std::int64_t expiry(std::int64_t read_at) const;

  std::int64_t every = 0;  // 0 with `cron`.
  std::optional<Cron> cron;
  Zone zone;  // Of `cron`.
  std::string sql;
};

// A pre-aggregation, with its members named as a query names them.
struct Declaration {
  // Throws INVALID_ARGUMENT for a mistake, and NOT_ALLOWED for a type that assay does not build.
  static Declaration read(const semantic::Model& model, const semantic::PreAggregation& given);

  std::vector<std::string> measures;
  std::vector<semantic::Query::Group> groups;  // Those with a granularity come first.
  std::vector<std::vector<std::string>> join_paths;

  std::optional<Grain> partition;
  std::vector<RefreshKey> keys;           // It is fresh while all of them say so.
  std::optional<Interval> update_window;  // Only an incremental one has it.
  std::string range_start_sql;
  std::string range_end_sql;
  bool is_scheduled = true;
};

// Such as "orders.by_day".
std::string name_of(const semantic::PreAggregation& given);

}  // namespace assay::rollups
