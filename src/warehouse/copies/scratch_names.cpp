#include "warehouse/copies/scratch_names.h"

#include <thread>

#include "base/error.h"
#include "base/log.h"

namespace assay::warehouse {

std::optional<std::string> ScratchNames::role_of(const std::string& name) {
  const auto found = store_.run(
      "SELECT database_role FROM scratch_names WHERE place = $1 AND name = $2", {place_, name});
  return found.empty() ? std::nullopt : std::optional(found.front().text(0));
}

std::string ScratchNames::reserve(const std::string& name, const std::string& database_role) {
  return store_
      .run_durably(
          "INSERT INTO scratch_names (place, name, database_role, process) VALUES ($1, $2, $3, '') "
          "ON CONFLICT (place, name) DO UPDATE SET name = $2 RETURNING database_role",
          {place_, name, database_role})
      .at(0)
      .text(0);
}

bool ScratchNames::try_here(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  return taken_here_.insert(name).second;
}

bool ScratchNames::try_in_store(const std::string& name) {
  const auto found = store_.run("SELECT process FROM scratch_names WHERE place = $1 AND name = $2",
                                {place_, name});
  if (found.empty()) return true;
  const std::string& holder = found.front().text(0);
  const std::string own = store_.presence();
  if (!holder.empty() && holder != own && store_.is_present(holder)) return false;
  return !store_
              .run(
                  "UPDATE scratch_names SET process = $4 WHERE place = $1 AND name = $2 AND "
                  "process = $3 RETURNING name",
                  {place_, name, holder, own})
              .empty();
}

void ScratchNames::give_back(const std::string& name) {
  try {
    store_.run(
        "UPDATE scratch_names SET process = '' WHERE place = $1 AND name = $2 AND process = $3",
        {place_, name, store_.presence()});
  } catch (const Error& error) {
    log::warn(std::string("A scratch table stays with this process. ") + error.what());
  }
  const std::scoped_lock lock(mutex_);
  taken_here_.erase(name);
}

std::shared_ptr<void> ScratchNames::take_turn(const std::string& name, const Control& control) {
  const auto wait = [&] {
    control.check();
    std::this_thread::sleep_for(Control::kPollInterval);
  };
  while (!try_here(name)) wait();
  std::shared_ptr<void> turn(this, [name](ScratchNames* names) { names->give_back(name); });
  while (!try_in_store(name)) wait();
  return turn;
}

}  // namespace assay::warehouse
