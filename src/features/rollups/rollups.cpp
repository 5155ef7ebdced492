#include "features/rollups/rollups.h"

#include <ranges>

#include "base/time.h"
#include "features/rollups/asking.h"
#include "features/snapshots/timeline.h"

namespace assay::rollups {
namespace {

constexpr std::int64_t kUnusedMilliseconds = 7 * kSecondsPerDay * 1000;

// A minute after one failure, and twice as long after each further one, up to about an hour.
bool waits_after_failure(const Build& build) {
  return build.failures > 0 &&
         !snapshots::has_passed(snapshots::kMinute << std::min<std::int64_t>(build.failures - 1, 6),
                                build.attempted_at, unix_milliseconds());
}

}  // namespace

Rollups::List Rollups::of(const std::shared_ptr<const semantic::Loaded>& loaded) {
  if (loaded->model.pre_aggregations.empty()) return {};
  std::unique_lock lock(mutex_);
  std::erase_if(designed_, [](const auto& each) { return each.first.expired(); });
  for (const auto& [known, list] : designed_) {
    if (known.lock() == loaded) return list;
  }
  // Each caller may have a model of their own, and should not wait for another's.
  lock.unlock();
  List list;
  for (Rollup& rollup : design_rollups(runner_, loaded->model, zones_))
    list.push_back(std::make_shared<const Rollup>(std::move(rollup)));
  lock.lock();
  return designed_.emplace_back(loaded, std::move(list)).second;
}

semantic::Models Rollups::models(const CallContext& context) const {
  return runner_.layer().current(runner_.warehouse().timed_for_background(as_builder(context, {})));
}

Rollups::List Rollups::all(const CallContext& context) {
  List list;
  const semantic::Models current = models(context);
  for (const auto& loaded : current.all) std::ranges::move(of(loaded), std::back_inserter(list));
  return list;
}

std::set<std::string> Rollups::roles_of(const Rollup& rollup, std::span<const Build> builds) {
  std::set<std::string> roles = {""};
  for (const Build& build : builds) {
    if (build.name == rollup.name && !build.segments.empty()) roles.insert(build.database_role);
  }
  return roles;
}

void Rollups::ask_for(const Rollup& rollup, const std::string& database_role) {
  if (rollup.declaration.is_scheduled) return;
  const std::scoped_lock lock(mutex_);
  asked_for_.emplace(rollup.name, database_role);
}

bool Rollups::is_due(const Rollup& rollup, const std::string& database_role, std::int64_t pause,
                     const CallContext& context) {
  if (!rollup.declaration.is_scheduled) {
    const std::scoped_lock lock(mutex_);
    if (!asked_for_.contains({rollup.name, database_role})) return false;
  }
  for (const Design& design : rollup.zones | std::views::join) {
    const Build build = builder_.build_of(design, database_role);
    if (build.failures > 0) return !waits_after_failure(build);
    try {
      // The next build is to be ready before this one expires.
      if (!builder_.is_whole(build) ||
          !builder_.freshness().is_fresh(rollup.declaration, design, build, context,
                                         2 * (pause + build.milliseconds)))
        return true;
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kCancelled) throw;
      // The refresh records what is wrong with the key.
      return true;
    }
  }
  return false;
}

void Rollups::refresh(const Rollup& rollup, const std::string& database_role, bool is_full,
                      const CallContext& context) {
  if (rollup.fault) throw Error(*rollup.fault);
  {
    const std::scoped_lock lock(mutex_);
    asked_for_.erase({rollup.name, database_role});
  }
  for (const Design& design : rollup.zones | std::views::join)
    builder_.refresh(rollup.declaration, design, database_role, is_full, context);
}

void Rollups::drop_unused(const List& declared, const CallContext& context) {
  // A model that did not load may declare more.
  if (!models(context).problems.empty()) return;
  std::set<std::string> used;
  for (const auto& rollup : declared) {
    for (const Design& design : rollup->zones | std::views::join)
      used.insert(builder_.build_of(design, {}).digest);
  }
  for (const Build& build : builder_.builds().all()) {
    const bool has_tables = !build.segments.empty() || !build.loose_tables.empty();
    if (has_tables && !used.contains(build.digest) &&
        unix_milliseconds() - build.attempted_at > kUnusedMilliseconds)
      builder_.drop(build, context);
  }
}

}  // namespace assay::rollups
