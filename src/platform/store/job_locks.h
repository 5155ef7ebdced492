#pragma once

#include <memory>
#include <mutex>
#include <set>
#include <string>

#include "base/call_context.h"
#include "platform/store/store.h"

namespace assay::store {

// Lets one thread, of all the processes that share a store, do a named job at a time. A process
// that dies gives up its locks. Thread-safe; no two of these in one process may use the same name.
class JobLocks {
 public:
  using Lock = std::shared_ptr<void>;  // The lock is held until its last copy goes.

  explicit JobLocks(Store& store) : store_(store) {}

  // Null while another thread or process holds the lock.
  Lock try_take(const std::string& name);
  Lock take(const std::string& name, const CallContext& context);

 private:
  void give_back(const std::string& name, bool is_in_store);
  bool try_in_store(const std::string& name);

  Store& store_;
  std::mutex mutex_;
  std::set<std::string> taken_here_;
};

}  // namespace assay::store
