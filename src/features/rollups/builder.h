#pragma once

#include "features/rollups/freshness.h"
#include "platform/store/job_locks.h"
#include "platform/store/source_ids.h"
#include "query/warehouse/copies/scratch.h"

namespace assay::rollups {

// Makes and drops the tables of rollups. Thread-safe.
class Builder {
 public:
  Builder(store::Store& store, store::SourceIds& source_ids, const warehouse::Warehouse& warehouse,
          warehouse::Scratch& scratch)
      : source_ids_(source_ids),
        warehouse_(warehouse),
        scratch_(scratch),
        builds_(store),
        freshness_(warehouse),
        job_locks_(store) {}

  Build build_of(const Design& design, const std::string& database_role) const;
  const Builds& builds() const { return builds_; }
  Freshness& freshness() { return freshness_; }
  // Whether all its tables are still there.
  bool is_whole(const Build& build) const;

  // Throws what a refresh would, as far as names and types decide that.
  void check(const Declaration& declared, const Design& design, const CallContext& context) const;
  // Reads the partitions that may have changed, or with `is_full` all. A failure is recorded, and
  // leaves the last build as it was.
  void refresh(const Declaration& declared, const Design& design, const std::string& database_role,
               bool is_full, const CallContext& context);
  // Drops the tables of a build that no model declares any longer.
  void drop(const Build& unused, const CallContext& context);

  // Null while another thread or process has the lock of that name.
  store::JobLocks::Lock try_lock(const std::string& name) { return job_locks_.try_take(name); }

 private:
  bool is_translated(const Design& design) const;
  void check_storage(const Design& design) const;
  void check_columns(const Design& design, std::span<const engine::Column> columns) const;
  Span build_range(const Declaration& declared, const Design& design,
                   const CallContext& context) const;
  bool keeps_rows(const Design& design, const Design::Range& range,
                  const CallContext& context) const;
  Span filled_span(const Segment& segment, const CallContext& context) const;
  // Puts the new table among the loose ones of `recorded` first.
  Segment copy(const Design& design, const Design::Range& range, Build& recorded,
               std::vector<Build::Column>& columns, const CallContext& context);
  Build rebuilt(const Declaration& declared, const Design& design, Build& recorded, bool is_full,
                const CallContext& context);
  void drop_loose_tables(Build& build);

  store::SourceIds& source_ids_;
  const warehouse::Warehouse& warehouse_;
  warehouse::Scratch& scratch_;
  Builds builds_;
  Freshness freshness_;
  store::JobLocks job_locks_;
};

}  // namespace assay::rollups
