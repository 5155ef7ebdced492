#include "platform/store/job_locks.h"

#include <thread>

#include "base/error.h"
#include "base/log.h"

namespace assay::store {

bool Turns::try_in_store(const std::string& name) {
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

void Turns::give_back(const std::string& name, bool is_in_store) {
  try {
    if (is_in_store)
      store_.run("DELETE FROM turns WHERE name = $1 AND process = $2", {name, store_.presence()});
  } catch (const Error& error) {
    log::warn("The job " + name + " stays with this process. " + error.what());
  }
  const std::scoped_lock lock(mutex_);
  taken_here_.erase(name);
}

Turns::Turn Turns::try_take(const std::string& name) {
  if (const std::scoped_lock lock(mutex_); !taken_here_.insert(name).second) return nullptr;
  const auto is_in_store = std::make_shared<bool>(false);
  Turn turn(this, [name, is_in_store](Turns* turns) { turns->give_back(name, *is_in_store); });
  *is_in_store = try_in_store(name);
  return *is_in_store ? turn : nullptr;
}

Turns::Turn Turns::take(const std::string& name, const Control& control) {
  while (true) {
    if (Turn turn = try_take(name)) return turn;
    control.check();
    std::this_thread::sleep_for(Control::kPollInterval);
  }
}

}  // namespace assay::store
