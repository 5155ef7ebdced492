#pragma once

#include "features/snapshots/attempts.h"
#include "features/snapshots/resolver.h"
#include "platform/store/job_locks.h"

namespace assay::snapshots {

// Makes and retires the snapshots of cubes. Thread-safe.
class Cubes {
 public:
  struct Retention {
    std::int64_t milliseconds = 0;
    std::size_t snapshots = 0;
  };

  struct Refreshed {
    Snapshot snapshot;
    std::vector<std::string> warnings;
  };

  // From now on `warehouse` resolves cubes.
  Cubes(store::Store& store, Definitions& definitions, Snapshots& snapshots,
        warehouse::Warehouse& warehouse, warehouse::Scratch& scratch, Retention retention);
  Cubes(const Cubes&) = delete;
  Cubes& operator=(const Cubes&) = delete;

  const Resolver& resolver() const { return resolver_; }
  const Snapshots& snapshots() const { return snapshots_; }
  void catch_up_with(Snapshots::Copier copier) { snapshots_.catch_up_with(std::move(copier)); }

  // Throws for a definition that could not become a cube of that name.
  warehouse::Admitted admit(const std::string& name, const Definition& definition,
                            const CallContext& context) const;

  // Makes `definition` the version after `previous`, with its first snapshot, or does neither.
  // If only its dimensions are new, the snapshot in service stays.
  Refreshed define(const std::string& name, const Definition& definition, std::int64_t previous,
                   const std::string& source_ids, const CallContext& context);

  // Takes a snapshot for the database role of `context`. A failure leaves the last in service.
  Refreshed refresh(std::string_view name, const CallContext& context);
  // As refresh(), unless the newest snapshot is of the version in service by the time of its turn.
  Snapshot refresh_if_behind(const std::string& name, const CallContext& context);
  Attempts::Attempt last_refresh(const std::string& name, const std::string& database_role) const;

  // The name that Attempts knows a cube's refresh by.
  std::string job_of(const std::string& name, const std::string& database_role) const;

  // Drops the snapshots that were replaced by `time`, or without one all. Returns how many.
  std::size_t drop_snapshots(const std::string& name, std::optional<std::int64_t> time,
                             const std::optional<std::string>& database_role,
                             const CallContext& context);

  // False once a table that the snapshot was copied from may no longer be read.
  bool is_readable(const Snapshot& snapshot, const CallContext& context) const;
  // As is_readable(), for a stored result that read `tables`.
  bool may_read(const std::string& result_id, std::span<const std::string> tables,
                const CallContext& context) const;
  // The cube's snapshot in service. Throws NOT_ALLOWED for one that is not readable.
  std::optional<Snapshot> readable(const std::string& name, const CallContext& context) const;

 private:
  Refreshed copy(const std::string& name, const warehouse::Admitted& query,
                 const CallContext& context);
  // The cube's lock must be held.
  Refreshed take_snapshot(const std::string& cube, const CallContext& context);
  void check_no_circle(const std::string& name, const warehouse::Admitted& query) const;
  store::JobLocks::Lock take_lock(const std::string& name, const CallContext& context);
  void drop_retired(const std::string& name);
  void tidy(const std::string& name, const CallContext& context);

  Definitions& definitions_;
  Snapshots& snapshots_;
  const warehouse::Warehouse& warehouse_;
  warehouse::Scratch& scratch_;
  Retention retention_;
  Resolver resolver_;
  Attempts attempts_;
  store::JobLocks job_locks_;
};

}  // namespace assay::snapshots
