#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "query/files/text/table_layout.h"

namespace assay::files {

inline bool is_json(Format format) {
  return format == Format::kJson || format == Format::kJsonLines;
}

enum class Reach : std::uint8_t { kHead, kWholeFile };

// Where the table is in a text file. The header of JSON is the keys of its first records. A file
// that `may_be_empty`, and is, has no header and no data. Throws unreadable().
TableLayout locate_table(const DataFile& file, Reach reach, const CallContext& context);

// The names by which a file's columns are matched with those of other files.
std::vector<std::string> given_names(std::span<const std::string> header, bool is_json);

// The names at the head of one text file. None for an empty file. Throws unreadable().
std::vector<std::string> column_names(const DataFile& file, const CallContext& context);

// A file's table, ready to be read in chunks.
struct FileText {
  // With the path of its text. That is a temporary file for a workbook, or a file that is growing.
  DataFile file;
  TableLayout layout;
  std::vector<std::string> keys;  // For each name in the header, the table's column.

  // Each writes its text to the new file `temporary`.
  static FileText of_sheet(const DataFile& workbook, Reach reach, const fs::path& temporary,
                           const CallContext& context);
  static FileText of_whole_lines(DataFile file, Reach reach, const fs::path& temporary,
                                 const CallContext& context);
};

}  // namespace assay::files
