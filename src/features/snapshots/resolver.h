#pragma once

#include "features/snapshots/definitions.h"
#include "features/snapshots/snapshots.h"
#include "query/sql/text/edits.h"
#include "query/sql/text/sql_text.h"
#include "query/warehouse/copies/scratch.h"

namespace assay::snapshots {

// Turns `cubes.<name>` into the table of one snapshot, and sends the statement to the source that
// can read that. Thread-safe.
class Resolver {
 public:
  struct When {
    std::optional<std::int64_t> as_of;
    std::optional<std::int64_t> call_began;  // It counts only without as_of.
  };

  Resolver(const Definitions& definitions, const Snapshots& snapshots, warehouse::Scratch& scratch)
      : definitions_(definitions), snapshots_(snapshots), scratch_(scratch) {}

  // Serves as the Warehouse::Resolver.
  std::optional<warehouse::RewrittenQuery> resolve(const warehouse::Source& asked,
                                                   const warehouse::QueryRequest& request,
                                                   const CallContext& context) const;

  // The dialect in which `sql` would be read: PostgreSQL's if it is translated, and otherwise that
  // of the source where it would run.
  const engine::Dialect& dialect_for(const warehouse::Source& asked, std::string_view sql,
                                     const std::string& database) const;
  const warehouse::Source& reader() const { return scratch_.reader(); }

  // The cube that `table` names, as cubes.<name> or by one of its snapshots. Else empty.
  std::string cube_in(const sql::TableName& table) const;

  // Throws NOT_FOUND, saying how far back the cube's snapshots go.
  Snapshot snapshot_at(const std::string& cube, When when, const CallContext& context) const;

  // The origin of a snapshot that copies the `columns` of `query`, which ran in `source`.
  json::Value origin_of(const warehouse::Source& source, const warehouse::Admitted& query,
                        std::span<const engine::Column> columns, const CallContext& context) const;

 private:
  using Choice = std::function<Snapshot(const std::string& cube)>;

  // Whether ClickHouse would read rows of PostgreSQL.
  bool may_translate(std::span<const Snapshot> snapshots) const;
  std::vector<sql::TableUse> cube_uses(const sql::SqlText& text, const std::string& database) const;
  // The snapshots that `text` names by their own tables, as the SQL of a past receipt does.
  std::vector<Snapshot> snapshots_named(const sql::SqlText& text) const;
  std::vector<Snapshot> replace_cubes(const sql::SqlText& text, std::span<const sql::TableUse> uses,
                                      const Choice& choose, sql::Edits& edits) const;
  void reword_caveats(std::span<const Snapshot> snapshots, bool is_translated,
                      guard::Admission& admission) const;
  void check_unknown_cubes(const warehouse::Source& asked, const sql::SqlText& text,
                           const CallContext& context) const;
  bool is_snapshot(const warehouse::Source& source, const sql::TableName& table) const;
  void check_past(const warehouse::Source& source, const guard::Admission& admission,
                  std::int64_t time) const;
  void check_cubes_alone(const guard::Admission& admission) const;

  const Definitions& definitions_;
  const Snapshots& snapshots_;
  warehouse::Scratch& scratch_;
};

}  // namespace assay::snapshots
