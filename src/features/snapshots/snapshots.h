#pragma once

#include <optional>
#include <string>
#include <vector>

#include "features/snapshots/definitions.h"
#include "query/engine/engine.h"

namespace assay::snapshots {

// A cube's rows at one moment, as one database role saw them. Its table never changes.
struct Snapshot {
  std::string table;  // In scratch.
  std::string cube;
  std::string database_role;
  std::int64_t taken_at = 0;  // When it went into service. None of its rows is newer.
  std::int64_t version = 0;
  std::int64_t row_count = 0;
  std::vector<engine::ColumnDescription> columns;
  std::string source;
  std::vector<std::string> source_tables;
  bool is_from_postgres = false;
  // What SQL over a cube of PostgreSQL must know of its source. Null before format 7.
  json::Value origin;
  // The time from which it stands in for snapshots that were thinned out. 0 when none was.
  std::int64_t thinned_from = 0;
};

// The record of the snapshots of this process's cubes. Their order is the one in which they were
// made, whatever the clock said. Thread-safe.
class Snapshots {
 public:
  Snapshots(store::Store& store, const Definitions& definitions)
      : store_(store), definitions_(definitions) {}

  // The snapshot in service. With `call_began`, not one that has come since, so that a call's
  // queries agree.
  std::optional<Snapshot> at(const std::string& cube, const std::string& database_role,
                             std::optional<std::int64_t> call_began = {}) const;
  // The snapshot that was in service at `instant`. Throws as newest_at() does.
  std::optional<Snapshot> as_of(const std::string& cube, const std::string& database_role,
                                std::int64_t instant) const;
  std::optional<Snapshot> in_table(const std::string& table) const;
  // A cube's snapshots, newest first.
  std::vector<Snapshot> of(const std::string& cube, const std::string& database_role) const;
  // The newest snapshot of each cube, by the cube's name.
  std::vector<Snapshot> current(const std::string& database_role) const;
  std::vector<std::string> roles_of(const std::string& cube) const;

  // A declared cube is first copied when it is needed. Returns its newest snapshot, after making
  // one if that is not of the version in service. Nothing for any other cube, or for a database
  // role that no admin has given a snapshot. Throws if the copy fails.
  std::optional<Snapshot> catch_up(const std::string& cube, const CallContext& context) const;
  // As catch_up(), where a cube whose copy fails is just left as it is.
  void try_to_catch_up(const std::string& cube, const CallContext& context) const;
  using Copier = std::function<Snapshot(const Declaration&, const CallContext&)>;
  void catch_up_with(Copier copier) { copier_ = std::move(copier); }

  // A table is on record from before it is made until after it is dropped, so none is ever lost.
  void announce(const Snapshot& snapshot);
  // Also sets the snapshot's taken_at.
  void put_in_service(Snapshot& snapshot);
  void take_out_of_service(const std::string& table);
  // Takes `snapshot` out of service, and lets `older` stand in for it.
  void thin_out(const Snapshot& snapshot, const Snapshot& older);
  std::vector<std::string> out_of_service(const std::string& cube) const;
  void forget(const std::string& table);

 private:
  std::vector<Snapshot> select(std::string_view condition, store::Parameters parameters) const;
  std::string key_of(const std::string& cube) const {
    return definitions_.key_of(Kind::kCube, cube);
  }

  store::Store& store_;
  const Definitions& definitions_;
  Copier copier_;
};

}  // namespace assay::snapshots
