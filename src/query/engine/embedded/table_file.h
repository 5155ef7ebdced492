#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/call_context.h"
#include "base/error.h"
#include "base/file_stamp.h"
#include "query/files/conversion/conversion.h"
#include "query/files/listing.h"
#include "query/files/table_copy.h"

namespace assay::engine::embedded {

// One state of a user's file, in a form that the engine reads: a typed copy of a text file, or a
// link to a Parquet file. Each has a new name, so none of ClickHouse's caches can be stale.
struct TableFile {
  files::DataFile source;
  FileStamp stamp;
  std::vector<std::optional<FileStamp>> member_stamps;  // Of a combined table.
  fs::path path;                                        // Removed with this object.
  files::TableCopy copy;                                // Empty for Parquet.
  std::string problem;  // A sentence on why it cannot be read, or empty.

  ~TableFile();

  // `path` as the engine process is told it. ClickHouse would take a * or { in the state folder's
  // name for a pattern, and a pattern that matches nothing for an empty table.
  std::string engine_path() const { return "/proc/self/cwd/" + path.filename().string(); }

  // What follows "ENGINE = " in the table's definition.
  std::string engine_clause() const;

  bool is_parquet() const { return source.format == files::Format::kParquet; }
  bool is_link() const { return is_parquet() && !source.gzipped; }
  bool is_current() const;
};

// Reads `source` into `folder`. A fault of the file itself becomes the result's `problem`.
std::shared_ptr<const TableFile> prepare_table_file(const files::DataFile& source,
                                                    const fs::path& folder,
                                                    files::ConversionSettings settings,
                                                    const CallContext& context);

// "<file> cannot be read: <cause>."
std::string unreadable_sentence(const files::DataFile& source, std::string_view cause);

}  // namespace assay::engine::embedded
