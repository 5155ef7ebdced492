#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "base/ttl_cache.h"
#include "query/engine/clickhouse/planned_reads.h"

namespace assay::engine::remote {

// Works out the uncompressed bytes that a statement would read on a ClickHouse server, from its
// plan and the catalog's sizes. Thread-safe.
class ScanEstimator {
 public:
  // `engine` must outlive it.
  explicit ScanEstimator(Engine& engine) : engine_(engine) {}

  // With `can_stop`, what the statement is sure to read. Otherwise, what it may.
  std::optional<std::uint64_t> estimate(const Query& query, bool can_stop,
                                        const CallContext& context);

 private:
  struct Table {
    std::string engine;  // Empty if the account sees no such table.
    std::optional<double> rows;
    double bytes = 0;
    std::map<std::string, double> widths;  // Each column's bytes for a row.
  };

  std::shared_ptr<const Table> table(const std::string& name, const CallContext& context);
  bool reads_small_tables(const Query& query, const CallContext& context);
  std::shared_ptr<const Table> table_of(const clickhouse::PlannedRead& read, const Query& query,
                                        const CallContext& context);
  std::optional<double> planned_bytes(const Query& query, bool can_stop,
                                      const CallContext& context);

  static constexpr double kSizeSeconds = 10;

  Engine& engine_;
  TtlCache<std::shared_ptr<const Table>> tables_{kSizeSeconds};
};

}  // namespace assay::engine::remote
