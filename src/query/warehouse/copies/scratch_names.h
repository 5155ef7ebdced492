#pragma once

#include "base/call_context.h"
#include "platform/store/job_locks.h"
#include "platform/store/store.h"

namespace assay::warehouse {

// The names of one backend's scratch tables. Thread-safe.
//
// A copy holds the rows that one database role was shown, and no row policy guards it. So a name is
// that role's before its first row is written, and for ever: however long a query waits between its
// admission and its run, it cannot meet another role's rows.
class ScratchNames {
 public:
  ScratchNames(store::Store& store, std::string place)
      : store_(store), place_(std::move(place)), job_locks_(store) {}

  std::optional<std::string> role_of(const std::string& name);
  // Returns the database role that has the name now.
  std::string reserve(const std::string& name, const std::string& database_role);

  // Waits until no other thread or process is changing that table, and keeps it so until the result
  // goes.
  store::JobLocks::Lock take_lock(const std::string& name, const CallContext& context);

  // Only for a name that nothing can take again.
  void forget(const std::string& name);

 private:
  store::Store& store_;
  std::string place_;
  store::JobLocks job_locks_;
};

}  // namespace assay::warehouse
