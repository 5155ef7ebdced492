#pragma once

#include "base/calendar/calendar.h"
#include "features/snapshots/snapshots.h"
#include "platform/store/versioned_json_store.h"

namespace assay::rollups {

// Whole partitions that one statement read, in a table that never changes.
struct Segment {
  snapshots::Snapshot snapshot;  // Its taken_at is from before the rows were read.
  // The periods that it answers for. Open for a build's last, which answers for all the others.
  Span span;
  Span filled;              // From its first period that has a row, to the start of its last.
  bool keeps_rows = false;  // Whether its joins are known to repeat no row, and to drop none.
};

// What is stored of one Design, for one database role.
struct Build {
  // As the source gave it.
  struct Column {
    std::string type;
    engine::Shape shape = engine::Shape::kText;

    bool operator==(const Column&) const = default;
  };

  std::int64_t read_at() const { return segments.empty() ? 0 : segments.back().snapshot.taken_at; }
  std::int64_t row_count() const;

  std::string id;
  std::string digest;  // Of its design, and of where that is read and kept.
  std::string database_role;
  std::string name;               // Of its rollup. Empty once it has been dropped.
  std::vector<Segment> segments;  // In order of time. Empty until it is first built.
  std::vector<Column> columns;
  Span range;                            // Its build range.
  std::vector<std::string> key_digests;  // Of what each refresh key's SQL gave before the read.
  std::int64_t milliseconds = 0;         // That the last refresh took.
  // A table is here from before it is made until it is in service, and again until it is dropped.
  std::vector<std::string> loose_tables;

  std::string error;  // Of the last attempt.
  std::int64_t failures = 0;
  std::int64_t attempted_at = 0;
};

// The record of all builds. Thread-safe, but only the holder of a build's lock may save it.
class Builds {
 public:
  explicit Builds(store::Store& store) : entries_(store, "rollup") {}

  // One without segments if there is no record.
  Build of(const std::string& digest, const std::string& database_role) const;
  std::vector<Build> all() const;
  void save(const Build& build);

 private:
  store::VersionedJsonStore entries_;
};

}  // namespace assay::rollups
