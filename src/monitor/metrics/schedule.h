#pragma once

#include "monitor/cubes/cubes.h"
#include "monitor/metrics/dependents.h"

namespace assay::monitor {

// Says which refreshes and observations may start. For one thread.
//
// A job that is due waits for the refreshes of the cubes that it reads, directly or through others,
// if those are due too or soon will be. It waits for nothing else.
class Schedule {
 public:
  struct Job {
    Name subject;  // A cube to refresh, or a metric to observe.
    std::string database_role;
    // As Attempts::run_if_due() takes them.
    std::string name;
    std::int64_t period = 0;
    std::int64_t since = 0;
  };

  Schedule(const Definitions& definitions, const Cubes& cubes, const Attempts& attempts,
           const warehouse::Warehouse& warehouse)
      : definitions_(definitions), cubes_(cubes), attempts_(attempts), warehouse_(warehouse) {}

  // A job stays among them until its attempt has ended.
  std::vector<Job> ready();

 private:
  std::vector<Job> jobs() const;
  // All that `subject` reads, directly or through others.
  std::set<Name> inputs_of(const Name& subject) const;

  const Definitions& definitions_;
  const Cubes& cubes_;
  const Attempts& attempts_;
  const warehouse::Warehouse& warehouse_;
  std::map<std::string, std::int64_t> found_due_;  // When each waiting job first was, by its name.
};

}  // namespace assay::monitor
