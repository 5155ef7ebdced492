#pragma once

#include "query/warehouse/copies/scratch_backend.h"
#include "query/warehouse/copies/scratch_names.h"

namespace assay::warehouse {

// The tables that assay makes. Callers with its maker's database role may read one; only a table's
// maker, or an admin, may replace or drop it. A table that assay has no record of making is never
// touched. Thread-safe.
class Scratch {
 public:
  struct Table {
    std::string name;
    std::int64_t created_at = 0;
    std::int64_t row_count = 0;
    QueryRequest request;
  };

  // `reader` is the source in whose scope they are. From now on `warehouse` admits a read of one
  // only while all that it was copied from may be read. A caller whose tables take `caller_bytes`
  // can make no more.
  Scratch(store::Store& store, std::unique_ptr<ScratchBackend> backend, Warehouse& warehouse,
          const std::string& reader, std::uint64_t caller_bytes);
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  const Source& reader() const { return reader_; }
  sql::TableName name_of(const std::string& table) const { return {reader_.scope.scratch, table}; }

  Copied create(const std::string& name, const Admitted& query, bool overwrites,
                const Caller& owner, const CallContext& context);
  void drop(const std::string& name, const Caller& caller, const CallContext& context);
  // The tables that hold cubes' snapshots. No caller can list, replace or drop one.
  static std::string snapshot_name(std::string_view cube);
  static bool is_snapshot(std::string_view name);
  Copied keep_snapshot(const std::string& name, const Admitted& query, const CallContext& context);
  void drop_snapshot(const std::string& name, const CallContext& context);

  // A table that grows. It follows the tables that `origins` read, and each query on it is warned
  // of its caveats. grow() and set_caveats() throw NOT_FOUND for a table that has been dropped.
  void begin_growing(const GrowingTable& table, std::span<const Admitted> origins,
                     const std::vector<std::string>& caveats, const Caller& owner,
                     const CallContext& context);
  void grow(const std::string& name, const Part& part, const CallContext& context);
  void set_caveats(const std::string& name, const std::vector<std::string>& caveats);
  bool is_growing_kind(const std::string& name);
  RowWriter row_writer() const { return RowWriter(reader_.engine->dialect()); }

  // Adds to a copy of `query` the text columns that it took from scratch tables.
  void inherit_text_columns(const Admitted& query, Copied& copied);

  // As describe_copy_age(), for the table `name`.
  std::string describe_age(const std::string& name, std::string_view shown_name,
                           std::int64_t taken_at, std::string_view remedy);

  bool has(const std::string& name);
  // Whether all that a table was copied from may still be read.
  bool is_readable(const std::string& name, const CallContext& context);

  // The tables that `caller` may read, by name. Another caller's SQL is left out, but for an admin.
  std::vector<Table> list(const Caller& caller);

 private:
  // Null for a table that assay has no record of making.
  json::Value history_of(const std::string& name);
  void check_growing(const std::string& name);
  void check_role(const std::string& name, const CallContext& context);
  std::optional<Origins> origins_of(const std::string& name);
  bool may_read_origins(const std::string& name, const json::Value& history,
                        const CallContext& context) const;
  void check_read(const std::string& name, guard::Admission& admission, const CallContext& context);
  // The text columns of all the scratch tables that `query` reads.
  TextColumns text_columns_of(const Admitted& query);
  void check_values(const Admitted& query);
  void check_own(const std::string& name, const CallContext& context);
  void check_room(const std::string& name, const Caller& owner);
  Copied put(const std::string& name, const Admitted& query, bool overwrites, const Caller& owner,
             const CallContext& context);
  void remove(const std::string& name, const CallContext& context);
  bool is_made(const std::string& name, const Caller& caller);

  store::Store& store_;
  std::unique_ptr<ScratchBackend> backend_;
  ScratchNames names_;
  const Warehouse& warehouse_;
  const Source& reader_;
  std::uint64_t caller_bytes_;
};

}  // namespace assay::warehouse
