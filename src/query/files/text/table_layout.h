#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/call_context.h"
#include "query/files/listing.h"
#include "query/files/text/csv_splitter.h"

namespace assay::files {

// Whole records, as offsets into a file's text: the bytes that FileInput gives.
struct ByteRange {
  static constexpr std::uint64_t kEndOfFile = std::numeric_limits<std::uint64_t>::max();

  std::uint64_t begin = 0;
  std::uint64_t end = kEndOfFile;
  std::uint64_t first_line = 1;  // The line at `begin`.
};

// What a field seems to be, before its column has a type. The last three are values.
enum class Look : std::uint8_t { kEmpty, kMarker, kText, kYear, kNumber, kDate };

// What a table's first rows hold in one column.
struct ColumnShape {
  Look look = Look::kEmpty;  // Of most of the fields that are filled. A year counts as a number.
  bool is_usually_filled = false;

  bool holds_values() const { return look >= Look::kYear; }
};

// Where one table is in a delimited file, and how its fields are written.
struct TableLayout {
  char separator = ',';
  bool has_backslash_escapes = false;
  bool has_quotes = true;
  std::vector<std::string> header;  // A name for each column, as written. It may be empty.
  std::vector<ByteRange> data;      // In order. Every record in them that has a value is a row.
  std::size_t table_count = 1;      // In the whole file.
  std::vector<std::string> warnings;
  std::vector<std::string> notes;

  // Whether the whole file was read. If not, `data` is one range to the end of the file, and this
  // layout holds only while every record in it is_plain().
  bool is_complete = false;
  bool are_escapes_settled = false;  // No later backslash can change `has_backslash_escapes`.
  std::vector<ColumnShape> shapes;
  std::size_t first_column = 0;               // The first that has a name or a value.
  std::vector<std::size_t> subgroup_columns;  // See total_groups.h.

  CsvDialect dialect() const { return {separator, has_backslash_escapes, has_quotes}; }

  // Whether the record is surely one more row. `text` is the record as written, and `follows_gap`
  // says that the line above it has no value. Quick, and safe from any thread.
  bool is_plain(std::span<const std::string_view> fields, std::string_view text, bool spans_lines,
                bool follows_gap) const;
};

// Both find the table `file.table_index`, and throw unreadable().

// Reads only the file's first records, if they are plain.
TableLayout sample_layout(const DataFile& file, const CallContext& context);
// Reads the whole file. For when a record of a sampled layout is not plain, or cannot be split.
TableLayout scan_layout(const DataFile& file, const CallContext& context);

}  // namespace assay::files
