#include "compat/clickhouse/chdb_source.h"

#include "query/guard/clickhouse/clickhouse_guard.h"
#include "query/policy/enforcer.h"
#include "query/warehouse/routed_source.h"

namespace assay::compat::clickhouse {
namespace {

// A policy holds for tables, and file() reads the same rows without naming one.
void check_ungoverned(const warehouse::Source& local, const CallContext& context) {
  const auto access = local.policy->access(context);
  if (access->restricts(local.name)) {
    throw Error(ErrorCode::kNotAllowed,
                "A policy hides some of the served files from you, and chDB would read them whole.",
                "If its rules are for the server alone, the operator can give each a source.");
  }
  const policy::Limits limits = access->limits(local.name);
  if (limits.max_scan_gb || limits.daily_scan_gb || limits.min_group_size) {
    throw Error(ErrorCode::kNotAllowed,
                "A policy limits your queries of the served files, and chDB cannot keep to that.",
                "If its limits are for the server alone, the operator can give each a source.");
  }
}

}  // namespace

using engine::embedded::TemporaryEngine;

// Landlock's rules are fixed at the start and follow the inode, so a new file needs a new process.
void ChdbSource::grant(const std::vector<fs::path>& files) {
  const auto is_granted = [this](const fs::path& file) {
    const auto stamp = stamp_of(file);
    return stamp && granted_.contains(stamp->inode);
  };
  if (temporary_ != nullptr && !temporary_->is_lost() && std::ranges::all_of(files, is_granted))
    return;

  readable_.insert(files.begin(), files.end());
  granted_.clear();
  for (const fs::path& file : readable_) {
    if (const auto stamp = stamp_of(file)) granted_.insert(stamp->inode);
  }
  auto made = std::make_unique<TemporaryEngine>(
      options_.launch,
      TemporaryEngine::Access{
          {readable_.begin(), readable_.end()}, options_.reads.hosts, options_.kept_folder});
  temporary_ = made.get();
  source_ = {.name = "chdb", .scope = options_.scope, .engine = std::move(made)};
  source_.guard = guard::clickhouse::make_guard(
      *temporary_, source_.scope, {.table_functions = {"file", "url", "s3", "format"}});
}

warehouse::Result ChdbSource::execute(const std::string& sql, const Caller& caller,
                                      const CallContext& context) {
  if (warehouse::is_routed_away("local", context)) throw warehouse::routed_away("local", context);
  guard::check_size(sql);
  const CallContext limited = warehouse_.timed(context);
  const OutsideReads::Checked checked = options_.reads.check(sql);
  if (!checked.files.empty() || !options_.kept_folder.empty())
    check_ungoverned(warehouse_.source("local"), limited);
  const auto lock = lock_or_give_up(mutex_, limited);
  grant(checked.files);
  return warehouse_.execute(
      warehouse_.admit(source_, {.sql = checked.sql, .has_client_times = true}, limited),
      warehouse_.limits().max_rows, caller);
}

}  // namespace assay::compat::clickhouse
