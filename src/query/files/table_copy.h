#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "base/call_context.h"
#include "query/files/column_profile.h"
#include "query/files/listing.h"
#include "query/files/native_writer.h"

namespace assay::files {

// What reading a text file found.
struct TableCopy {
  struct Column {
    std::string name;
    std::string type;
    std::string unit;
    std::string explanation;          // Its warning and its note, as sentences.
    std::optional<int> amount_scale;  // See ColumnVerdict.
    bool has_long_sum = false;
  };

  std::vector<Column> columns;
  std::uint64_t rows = 0;
  std::vector<std::string> warnings;  // Could make a number wrong.
  std::vector<std::string> notes;     // Explain the reading.
  std::size_t table_count = 1;        // In the file or the sheet.
  std::size_t warned_columns = 0;

  void report(std::string_view column, const ColumnVerdict& verdict);
  void finish(NativeWriter& writer);
};

// Hands out column names: trimmed, never empty, and each only once.
class ColumnNamer {
 public:
  std::string next(std::string_view written);

 private:
  std::set<std::string> taken_;
};

// The names of the columns at the head of one file. None for an empty file. Throws unreadable().
std::vector<std::string> column_names(const DataFile& file, const CallContext& context);

// The copiers read `file` twice, first for its types and then to write it to `target` in
// ClickHouse's Native format, in memory that does not grow with its length. They throw
// unreadable(). With no rows `target` is empty, so the engine must be told its columns.
TableCopy copy_delimited(const DataFile& file, const fs::path& target, const CallContext& context);
TableCopy copy_json(const DataFile& file, const fs::path& target, const CallContext& context);

}  // namespace assay::files
