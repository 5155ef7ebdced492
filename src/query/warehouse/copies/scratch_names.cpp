#include "query/warehouse/copies/scratch_names.h"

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

store::JobLocks::Lock ScratchNames::take_lock(const std::string& name, const CallContext& context) {
  return job_locks_.take("scratch " + place_ + " " + name, context);
}

void ScratchNames::forget(const std::string& name) {
  store_.run("DELETE FROM scratch_names WHERE place = $1 AND name = $2", {place_, name});
}

}  // namespace assay::warehouse
