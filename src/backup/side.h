#pragma once

#include <functional>
#include <memory>

#include "audit/journal.h"
#include "store/store.h"

namespace assay::backup {

struct Table {
  // The statements that read all of it, and that add a row.
  std::string selection() const;
  std::string insertion() const;

  std::string name;
  std::vector<std::string> columns;
};

// Those that today's migrations make. They are the same in every kind of store.
std::vector<Table> tables();

// They point into `row`.
std::vector<store::Parameter> parameters_of(const store::Record& row);

inline constexpr std::size_t kPartBytes = std::size_t{1} << 20U;

// One end of a copy: a store or a backup file, as of one moment. What is added to it counts only
// after commit(). Throws UNAVAILABLE.
class Side {
 public:
  using RowReader = std::function<void(const store::Record&)>;
  // A blob's parts come in order, from 0, and it has at least one.
  using PartReader =
      std::function<void(const std::string& key, std::int64_t part, std::string_view)>;

  virtual ~Side() = default;

  virtual void read_rows(const Table& table, const RowReader& reader) = 0;
  virtual void read_blobs(const PartReader& reader) = 0;

  virtual void add_row(const Table& table, const store::Record& row) = 0;
  virtual void add_part(const std::string& key, std::int64_t part, std::string_view bytes) = 0;
  virtual void commit() = 0;
};

enum class Use : std::uint8_t { kRead, kWrite };

// The store must have been opened, and so be in today's format.
std::unique_ptr<Side> open_local(const fs::path& home, audit::Journal& files, Use use);
std::unique_ptr<Side> open_shared(const std::string& address, Use use);
// Reading never changes the file. One of an earlier format is migrated in a copy, in `work`.
std::unique_ptr<Side> open_archive(const fs::path& file, const fs::path& work, Use use);

struct Totals {
  std::uint64_t rows = 0;
  std::uint64_t blobs = 0;
};

// All of it or nothing. Throws INVALID_ARGUMENT when `to` is not empty.
Totals copy(Side& from, Side& to);

}  // namespace assay::backup
