#include "features/rollups/freshness.h"

#include "base/hash.h"
#include "base/time.h"
#include "features/rollups/asking.h"
#include "features/snapshots/timeline.h"

namespace assay::rollups {
namespace {

bool has_expired(const RefreshKey& key, std::int64_t read_at, std::int64_t lead = 0) {
  return snapshots::has_passed(key.expiry(read_at) - read_at - lead, read_at, unix_milliseconds());
}

}  // namespace

std::string Freshness::digest_of(const RefreshKey& key, const Design& design, std::int64_t since,
                                 const CallContext& context) {
  const std::array id{design.source, context.database_role(), key.sql};
  {
    const std::scoped_lock lock(mutex_);
    const Seen& seen = seen_[id];
    if (seen.at >= since && !has_expired(key, seen.at)) return seen.digest;
  }
  Seen seen{unix_milliseconds()};
  json::Array rows;
  for (const auto& row : rows_of(admit_whole(warehouse_, design.source, key.sql, context)))
    rows.push_back(json::strings(row));
  seen.digest = sha256(json::write(rows));
  const std::scoped_lock lock(mutex_);
  return (seen_[id] = std::move(seen)).digest;
}

std::vector<std::string> Freshness::key_digests(const Declaration& declared, const Design& design,
                                                const CallContext& context) {
  std::vector<std::string> digests;
  digests.reserve(declared.keys.size());
  for (const RefreshKey& key : declared.keys)
    digests.push_back(key.sql.empty() ? "" : digest_of(key, design, INT64_MAX, context));
  return digests;
}

bool Freshness::is_fresh(const Declaration& declared, const Design& design, const Build& build,
                         const CallContext& context, std::int64_t lead) {
  if (build.segments.empty()) return false;
  for (std::size_t at = 0; at < declared.keys.size(); ++at) {
    const RefreshKey& key = declared.keys[at];
    if (!has_expired(key, build.read_at(), key.sql.empty() ? std::min(lead, key.every / 2) : 0))
      continue;
    if (key.sql.empty() || at >= build.key_digests.size() ||
        digest_of(key, design, build.read_at(), as_builder(context, build.database_role)) !=
            build.key_digests[at])
      return false;
  }
  return true;
}

}  // namespace assay::rollups
