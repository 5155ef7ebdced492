#pragma once

#include <map>
#include <optional>
#include <set>

#include "base/ttl_cache.h"
#include "query/engine/engine.h"

namespace assay::engine::postgres {

// Works out the bytes of the pages that a statement would read, from the scans in its plan.
// Thread-safe.
class ScanEstimator {
 public:
  struct Relation {
    double bytes = 0;
    double page_bytes = 0;
    double page_cost = 0;   // The planner's, for a page that is read in sequence.
    bool is_plain = false;  // It has no parts, and is no view.
  };
  using Relations = std::map<sql::TableName, Relation>;

  // `engine` must outlive it.
  explicit ScanEstimator(Engine& engine) : engine_(engine) {}

  std::optional<std::uint64_t> estimate(const Query& query, const CallContext& context);

 private:
  Relations relations(const std::set<sql::TableName>& names, const CallContext& context);
  std::optional<std::uint64_t> planned_bytes(const Query& query, const CallContext& context);

  static constexpr double kSizeSeconds = 10;

  Engine& engine_;
  TtlCache<Relation> relations_{kSizeSeconds, /*max_entries=*/65536};
  TtlCache<std::optional<std::uint64_t>> estimates_{kSizeSeconds};
};

}  // namespace assay::engine::postgres
