#include "platform/store/job_locks.h"

#include <thread>

#include "base/error.h"
#include "base/log.h"

namespace assay::store {

bool JobLocks::try_in_store(const std::string& name) {
  const std::string own = store_.presence();
  const std::string holder = store_
                                 .run(
                                     "INSERT INTO turns (name, process) VALUES ($1, $2) "
                                     "ON CONFLICT (name) DO UPDATE SET name = $1 RETURNING process",
                                     {name, own})
                                 .at(0)
                                 .text(0);
  if (holder == own) return true;
  if (store_.is_present(holder)) return false;
  return !store_
              .run("UPDATE turns SET process = $3 WHERE name = $1 AND process = $2 RETURNING name",
                   {name, holder, own})
              .empty();
}

void JobLocks::give_back(const std::string& name, bool is_in_store) {
  try {
    if (is_in_store)
      store_.run("DELETE FROM turns WHERE name = $1 AND process = $2", {name, store_.presence()});
  } catch (const Error& error) {
    log::warn("The job " + name + " stays with this process. " + error.what());
  }
  const std::scoped_lock lock(mutex_);
  taken_here_.erase(name);
}

JobLocks::Lock JobLocks::try_take(const std::string& name) {
  if (const std::scoped_lock lock(mutex_); !taken_here_.insert(name).second) return nullptr;
  const auto is_in_store = std::make_shared<bool>(false);
  Lock lock(this, [name, is_in_store](JobLocks* locks) { locks->give_back(name, *is_in_store); });
  *is_in_store = try_in_store(name);
  return *is_in_store ? lock : nullptr;
}

JobLocks::Lock JobLocks::take(const std::string& name, const CallContext& context) {
  while (true) {
    if (Lock lock = try_take(name)) return lock;
    context.check();
    std::this_thread::sleep_for(CallContext::kPollInterval);
  }
}

}  // namespace assay::store
