#include "query/warehouse/scan_budget.h"

#include <limits>

#include "base/text.h"
#include "base/time.h"
#include "query/engine/scan_meter.h"

namespace assay::warehouse {

ScanBudget::ScanBudget(store::Store& store, std::string caller, const policy::LimitRule& rule)
    : store_(&store),
      caller_(std::move(caller)),
      rule_(rule.name),
      source_(to_lower(rule.source)),
      bytes_(static_cast<std::int64_t>(
          engine::whole_bytes(rule.limits.daily_scan_gb.value_or(0) * kBytesPerGb))),
      day_(unix_milliseconds() / 1000 / kSecondsPerDay) {}

std::vector<ScanBudget> ScanBudget::all_for(store::Store& store, const policy::Access& access,
                                            const std::string& source, const Caller& caller) {
  std::vector<ScanBudget> budgets;
  for (const policy::LimitRule& rule : access.limit_rules()) {
    if (!rule.limits.daily_scan_gb ||
        (!rule.source.empty() && !equals_ignoring_case(rule.source, source)))
      continue;
    ScanBudget budget(store, caller.id, rule);
    const auto same = std::ranges::find(budgets, budget.source_, &ScanBudget::source_);
    if (same == budgets.end()) {
      budgets.push_back(std::move(budget));
    } else if (budget.bytes_ < same->bytes_) {
      *same = std::move(budget);
    }
  }
  return budgets;
}

std::string ScanBudget::resets_at() const {
  return format_instant((day_ + 1) * kSecondsPerDay * 1000);
}

std::int64_t ScanBudget::left() const {
  const auto used =
      store_->run("SELECT bytes FROM scan_usage WHERE caller = $1 AND source = $2 AND day = $3",
                  {caller_, source_, day_});
  return std::clamp<std::int64_t>(bytes_ - (used.empty() ? 0 : used[0].integer(0)), 0, bytes_);
}

bool ScanBudget::reserve(std::int64_t bytes) const {
  return bytes <= bytes_ && add(bytes, bytes_);
}

void ScanBudget::charge(std::int64_t bytes) const {
  add(bytes, std::numeric_limits<std::int64_t>::max());
}

bool ScanBudget::add(std::int64_t bytes, std::int64_t ceiling) const {
  if (bytes == 0) return true;
  const auto total = store_->run(
      "INSERT INTO scan_usage (caller, source, day, bytes) VALUES ($1, $2, $3, $4) "
      "ON CONFLICT (caller, source, day) DO UPDATE SET bytes = scan_usage.bytes + excluded.bytes "
      "WHERE scan_usage.bytes + excluded.bytes <= $5 RETURNING bytes",
      {caller_, source_, day_, bytes, ceiling});
  // The day's first charge clears old days. Yesterday's statements may still be running.
  if (!total.empty() && total[0].integer(0) == bytes)
    store_->run("DELETE FROM scan_usage WHERE day < $1", {day_ - 1});
  return !total.empty();
}

}  // namespace assay::warehouse
