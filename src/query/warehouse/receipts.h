#pragma once

#include <mutex>

#include "base/caller.h"
#include "platform/store/store.h"
#include "query/warehouse/result.h"

namespace assay::warehouse {

// How long results that nothing cites are kept, and how much of them. Beyond that, the oldest
// go of whoever holds the most.
struct Retention {
  std::int64_t milliseconds = 0;
  std::int64_t bytes = 0;
};

// Stored results. Each belongs to the caller who asked for it. Thread-safe.
class Receipts {
 public:
  struct Usage {
    std::int64_t results = 0;
    std::int64_t bytes = 0;
  };

  Receipts(store::Store& store, Retention retention) : store_(store), retention_(retention) {}

  // Once this returns, the result survives the death of the process.
  void save(const Result& result, const Caller& owner);
  // Throws NOT_FOUND alike for an id that is unknown, expired or another caller's.
  Result load(const std::string& id, const Caller& caller);
  // Keeps a result for ever. Throws as load() does.
  void cite(const std::string& id, const Caller& caller);

  // As cite(), and every caller with the same database role may then read the result.
  void share(const std::string& id, const Caller& caller);

  // Deletes a result of the caller's, or for an admin anyone's. Throws NOT_FOUND as load() does.
  void remove(const std::string& id, const Caller& caller);
  // The origins of any caller's result. A cited result's origins outlast it, for the report that
  // holds its rows.
  Origins origins(const std::string& id);

  // Newest first.
  std::vector<std::string> recent_ids(const Caller& caller, std::int64_t limit);
  // Of all callers' results made after `time`: the newest 2,000, without their rows or ids.
  std::vector<Receipt> made_after(std::int64_t time);
  Usage usage();
  const Retention& retention() const { return retention_; }
  store::Store& store() const { return store_; }

 private:
  void expire_if_due(std::int64_t incoming_bytes, const std::string& owner);
  void trim(const std::string& owner, std::int64_t excess_bytes);
  void remove_blobs(const std::vector<store::Record>& deleted);
  std::int64_t oldest_kept() const;

  store::Store& store_;
  Retention retention_;

  std::mutex expiring_;
  std::int64_t last_expiry_ = 0;
  std::int64_t bytes_since_expiry_ = 0;
};

}  // namespace assay::warehouse
