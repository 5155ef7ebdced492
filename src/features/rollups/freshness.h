#pragma once

#include <mutex>

#include "features/rollups/build.h"
#include "features/rollups/design.h"

namespace assay::rollups {

// Tells whether a build is within its declared freshness. Thread-safe.
class Freshness {
 public:
  explicit Freshness(const warehouse::Warehouse& warehouse) : warehouse_(warehouse) {}

  // What the SQL of each refresh key gives now, as Build::key_digests has it.
  std::vector<std::string> key_digests(const Declaration& declared, const Design& design,
                                       const CallContext& context);
  // Runs a refresh key's SQL if its last result is too old. With `lead`, rows that expire within
  // so many milliseconds do not count as fresh.
  bool is_fresh(const Declaration& declared, const Design& design, const Build& build,
                const CallContext& context, std::int64_t lead = 0);

 private:
  struct Seen {
    std::int64_t at = 0;
    std::string digest;
  };

  // It asks the source, unless it has a result that is valid and from `since` or later.
  std::string digest_of(const RefreshKey& key, const Design& design, std::int64_t since,
                        const CallContext& context);

  const warehouse::Warehouse& warehouse_;
  std::mutex mutex_;
  std::map<std::array<std::string, 3>, Seen> seen_;  // By source, database role and SQL.
};

}  // namespace assay::rollups
