#include "features/catalog/finder/usage.h"

#include "base/log.h"

namespace assay::catalog {

std::shared_ptr<const Usage::Counts> Usage::counts() {
  const std::scoped_lock lock(mutex_);
  try {
    const std::vector<warehouse::Receipt> newer = receipts_.made_after(counted_until_);
    if (newer.empty()) return counts_;
    auto counts = std::make_shared<Counts>(*counts_);
    for (const warehouse::Receipt& receipt : newer) {
      for (const std::string& table : receipt.tables) ++(*counts)[{receipt.source, table}];
    }
    counted_until_ = newer.front().created_at;
    counts_ = std::move(counts);
  } catch (const Error& error) {
    // A search does not need the store.
    log::debug(error.what());
  }
  return counts_;
}

}  // namespace assay::catalog
