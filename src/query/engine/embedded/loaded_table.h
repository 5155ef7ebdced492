#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/file_stamp.h"
#include "query/engine/embedded/served_tables.h"
#include "query/engine/embedded/table_file.h"

namespace assay::engine::embedded {

// One state of the files of a table that is read in place.
struct ParquetSet {
  explicit ParquetSet(ServedTablePtr served);

  bool is_current() const;

  ServedTablePtr table;
  std::vector<std::optional<FileStamp>> stamps;  // Of each member.
  std::string id;
};

// A table that the engine can be told of. It has either `file` or `set`.
struct LoadedTable {
  ServedTablePtr table;
  std::shared_ptr<const TableFile> file;
  std::shared_ptr<const ParquetSet> set;

  const files::DataFile& source() const { return table->source; }
  // A sentence on why it cannot be read, or empty. The engine may find more.
  std::string problem() const { return file ? file->problem : table->refusal; }
  // Differs between any two readings.
  std::string reading_id() const { return file ? file->path.filename().string() : set->id; }
  bool is_parquet() const { return set || file->is_parquet(); }
  // Whether the engine reads the user's own files, and so sees them change.
  bool is_in_place() const { return set || file->is_link(); }
  bool is_current() const { return set ? set->is_current() : file->is_current(); }
  // The user's files that the engine must be allowed to read.
  std::vector<Inode> inodes() const;
};

using LoadedTables = std::map<sql::TableName, LoadedTable>;

}  // namespace assay::engine::embedded
