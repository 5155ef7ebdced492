#include "features/reports/figures/recheck.h"

#include <fmt/core.h>

#include "base/time.h"
#include "query/warehouse/copies/scratch.h"
#include "query/warehouse/copy_age.h"

namespace assay::reports {

Recheck judge_recheck(const warehouse::Warehouse& warehouse, const warehouse::Receipt& now,
                      std::vector<std::string> moved) {
  Recheck recheck{moved.empty() ? "same" : "moved", std::move(moved)};
  // A result of the past names its snapshots, and says nothing of today.
  const bool is_past = std::ranges::all_of(now.tables, [](const std::string& table) {
    return warehouse::Scratch::is_snapshot(table.substr(table.find('.') + 1));
  });
  std::int64_t oldest = INT64_MAX;
  for (const warehouse::Origin& origin : now.origins) {
    if (origin.copied_at != 0) oldest = std::min(oldest, origin.copied_at);
  }
  if (is_past || oldest == INT64_MAX) return recheck;
  const std::string changes = warehouse::changes_since_copy(warehouse, now.origins);
  const bool is_unwatched = warehouse::has_unwatched_copy(now.origins);
  if (recheck.lines.empty() && (is_unwatched || !changes.empty()))
    recheck.verdict = changes.empty() ? "copy" : "stale";
  recheck.lines.push_back(fmt::format(
      "It reads a copy of rows from {}. {}", format_instant(oldest),
      !changes.empty() ? changes + " Refresh the copy, and verify again."
      : is_unwatched   ? "Their source may have changed since. To check, refresh the copy first."
                       : "No file of theirs is newer."));
  return recheck;
}

}  // namespace assay::reports
