#pragma once

#include <functional>
#include <map>
#include <memory>

#include "platform/journal/journal.h"
#include "platform/store/store.h"

namespace assay::backup {

struct Table {
  // The statements that read all of the table, and that add a row.
  std::string selection() const;
  std::string insertion() const;

  std::string name;
  std::vector<std::string> columns;
  std::string clause;  // It narrows the selection, such as "LIMIT 1".
};

// The tables that the migrations up to `format` make. They are the same in every kind of store.
std::vector<Table> tables(int format);

// The table of audit lines. A local store keeps those in the audit log's files instead.
inline constexpr std::string_view kAuditTable = "activity";

// The row's values as parameters, which point into `row`.
std::vector<store::Parameter> parameters_of(const store::Record& row);

inline constexpr std::size_t kPartBytes = std::size_t{1} << 20U;

struct Registered {
  std::int64_t bytes = 0;  // 0 when that is not known.
  std::string sha256;      // Empty when it is not known.
};
using Register = std::map<std::string, Registered>;  // By key.

// One end of a copy: a store or a backup file, as of one moment. What is added to it counts only
// after commit(). Throws UNAVAILABLE.
class BackupEndpoint {
 public:
  using RowReader = std::function<void(const store::Record&)>;
  // A blob's parts come in order, from 0, and it has at least one.
  using PartReader =
      std::function<void(const std::string& key, std::int64_t part, std::string_view)>;

  virtual ~BackupEndpoint() = default;

  virtual int format() = 0;
  virtual void read_rows(const Table& table, const RowReader& reader) = 0;
  virtual void read_blobs(const PartReader& reader) = 0;

  // The blobs that were written whole, if the store keeps such a list.
  virtual std::optional<Register> blob_register() { return std::nullopt; }

  virtual void add_row(const Table& table, const store::Record& row) = 0;
  virtual void add_part(const std::string& key, std::int64_t part, std::string_view bytes) = 0;
  virtual void commit() = 0;
};

enum class Use : std::uint8_t { kRead, kWrite };

// A store is read in the format that it has, so that a backup leaves the way back to an earlier
// version open. One to be written must have been opened, and so be in today's.
std::unique_ptr<BackupEndpoint> open_local(const fs::path& home, journal::Journal& files, Use use);
std::unique_ptr<BackupEndpoint> open_shared(const std::string& address, Use use);

std::unique_ptr<BackupEndpoint> create_archive(const fs::path& file, int format);
// Opens a backup, and never changes it. One of an earlier format is migrated in a copy, below
// `work`.
std::unique_ptr<BackupEndpoint> open_archive(const fs::path& file, const fs::path& work);

struct Totals {
  std::uint64_t rows = 0;
  std::uint64_t audit_lines = 0;
  std::uint64_t blobs = 0;
};

class Inspection;

// Adds all of `from`, which `inspection` sees too, and leaves the commit to the caller. Throws
// INVALID_ARGUMENT when `to` is not empty.
Totals copy(BackupEndpoint& from, BackupEndpoint& to, Inspection* inspection = nullptr);

}  // namespace assay::backup
