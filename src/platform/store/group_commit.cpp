#include "platform/store/group_commit.h"

#include <thread>

#include "base/error.h"

namespace assay::store {

struct GroupCommit::Statement {
  std::string_view sql;
  Parameters parameters;
  std::vector<Record> records;
  std::exception_ptr failure;
  std::condition_variable job_lock;
  bool is_done = false;
};

// Returns false, having changed nothing, when any of them fails.
bool GroupCommit::run_together(const std::vector<Statement*>& statements) const {
  try {
    access_([&](Sqlite& database) {
      database.transact([&] {
        for (Statement* each : statements)
          each->records = database.run(each->sql, each->parameters);
      });
    });
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

void GroupCommit::lead(std::unique_lock<std::mutex>& lock) {
  constexpr int kRemembered = 16;
  has_leader_ = true;
  if (crowded_rounds_ > 0) {
    lock.unlock();
    std::this_thread::yield();
    lock.lock();
  }
  const std::vector<Statement*> statements = std::exchange(waiting_, {});
  lock.unlock();
  if (statements.size() == 1 || !run_together(statements)) {
    for (Statement* each : statements) {
      try {
        access_(
            [&](Sqlite& database) { each->records = database.run(each->sql, each->parameters); });
      } catch (const std::exception&) {
        each->failure = std::current_exception();
      }
    }
  }
  lock.lock();
  has_leader_ = false;
  const bool is_crowded = statements.size() > 1 || !waiting_.empty();
  crowded_rounds_ = is_crowded ? kRemembered : std::max(0, crowded_rounds_ - 1);
  for (Statement* each : statements) {
    each->is_done = true;
    each->job_lock.notify_one();
  }
  if (!waiting_.empty()) waiting_.front()->job_lock.notify_one();
}

std::vector<Record> GroupCommit::run(std::string_view sql, Parameters parameters) {
  Statement own{sql, parameters};
  std::unique_lock lock(mutex_);
  waiting_.push_back(&own);
  own.job_lock.wait(lock, [&] { return own.is_done || !has_leader_; });
  if (!own.is_done) lead(lock);
  if (own.failure) std::rethrow_exception(own.failure);
  return std::move(own.records);
}

}  // namespace assay::store
