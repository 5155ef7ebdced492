#pragma once

#include "features/snapshots/cubes.h"
#include "features/sql_metrics/dependents.h"

namespace assay::sql_metrics {

// Says which cube behind the metric is out of date because its scheduled refresh failed, if any.
std::optional<std::string> failed_input(const std::string& metric, const std::string& database_role,
                                        const snapshots::Definitions& definitions,
                                        const snapshots::Cubes& cubes,
                                        const warehouse::Warehouse& warehouse);

// Says which refreshes and observations may start. For one thread.
//
// A job that is due waits for the refreshes of the cubes that it reads, directly or through others,
// if those are due too or soon will be. It waits for nothing else. A job that failed stays due.
class Schedule {
 public:
  struct Job {
    Name subject;  // A cube to refresh, or a metric to observe.
    std::string database_role;
    // The arguments of Attempts::run_if_due().
    std::string name;
    std::int64_t period = 0;
    std::int64_t since = 0;
  };

  Schedule(const snapshots::Definitions& definitions, const snapshots::Cubes& cubes,
           const snapshots::Attempts& attempts, const warehouse::Warehouse& warehouse)
      : definitions_(definitions), cubes_(cubes), attempts_(attempts), warehouse_(warehouse) {}

  // The jobs that may start. A job stays among them until its attempt has ended.
  std::vector<Job> ready();

 private:
  std::vector<Job> jobs() const;
  // `subject`, and all that it reads, directly or through others.
  std::set<Name> inputs_of(const Name& subject) const;
  // False for a cube of tables that this process may not read.
  bool is_in_scope(const Name& name, const std::string& database_role) const;

  const snapshots::Definitions& definitions_;
  const snapshots::Cubes& cubes_;
  const snapshots::Attempts& attempts_;
  const warehouse::Warehouse& warehouse_;
  std::map<std::string, std::int64_t> found_due_;  // When each waiting job first was, by its name.
};

}  // namespace assay::sql_metrics
