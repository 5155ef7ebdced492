#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "query/warehouse/receipts.h"

namespace assay::catalog {

// How often tables have been queried lately, by any caller, as their receipts tell. Thread-safe.
class Usage {
 public:
  // By source and "database.table".
  using Counts = std::map<std::pair<std::string, std::string>, std::size_t>;

  explicit Usage(warehouse::Receipts& receipts) : receipts_(receipts) {}

  std::shared_ptr<const Counts> counts();

 private:
  warehouse::Receipts& receipts_;
  std::mutex mutex_;
  std::shared_ptr<const Counts> counts_ = std::make_shared<const Counts>();
  std::int64_t counted_until_ = 0;
};

}  // namespace assay::catalog
