#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>

#include "platform/store/sqlite.h"

namespace assay::store {

// Runs the statements of threads that come at once in one transaction, since a commit costs more
// than a write. Each still returns only once it is committed, and fails alone. Thread-safe.
class GroupCommit {
 public:
  // Calls its argument with the database, which nothing else uses meanwhile.
  using Access = std::function<void(const std::function<void(Sqlite&)>&)>;

  explicit GroupCommit(Access access) : access_(std::move(access)) {}

  std::vector<Record> run(std::string_view sql, Parameters parameters);

 private:
  struct Statement;

  void lead(std::unique_lock<std::mutex>& lock);
  bool run_together(const std::vector<Statement*>& statements) const;

  Access access_;
  std::mutex mutex_;
  std::vector<Statement*> waiting_;
  bool has_leader_ = false;
  int crowded_rounds_ = 0;  // For this many more commits, the leader waits for others to join.
};

}  // namespace assay::store
