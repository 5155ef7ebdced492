#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "base/call_context.h"
#include "query/files/listing.h"

namespace assay::files {

// A column of a combined table that a later period's file no longer has.
struct LostColumn {
  std::string name;
  std::vector<std::string> files;  // All the members that lack it, as kFileColumn names them.

  static auto saved_members(auto& self) { return std::tie(self.name, self.files); }
};

// A field of JSON whose arrays or objects are read as empty ones where they are null or missing.
struct NullGroup {
  std::string name;
  bool is_item = false;  // They are items of that field, and not its own values.

  static auto saved_members(auto& self) { return std::tie(self.name, self.is_item); }
};

// What reading a table's text found.
struct TableCopy {
  struct Column {
    std::string name;
    std::string type;
    std::string unit;
    std::string explanation;          // Its warning and its note, as sentences.
    std::optional<int> amount_scale;  // See ColumnVerdict.
    bool has_long_sum = false;
    bool may_merge_codes = false;
    bool names_currencies = false;
    std::optional<std::uint64_t> filled_rows;  // Of arrays or objects: the rows that have one.
    std::vector<NullGroup> null_groups;        // Inside it.

    static auto saved_members(auto& self) {
      return std::tie(self.name, self.type, self.unit, self.explanation, self.amount_scale,
                      self.has_long_sum, self.may_merge_codes, self.names_currencies,
                      self.filled_rows, self.null_groups);
    }
  };

  std::vector<Column> columns;
  std::vector<LostColumn> lost_columns;
  std::uint64_t rows = 0;
  std::vector<std::string> warnings;  // Could make a number wrong.
  std::vector<std::string> notes;     // Explain the reading.
  std::size_t table_count = 1;        // In the file or the sheet.
  bool has_tail = false;              // The rows go on in a second file: see tail_of().

  static auto saved_members(auto& self) {
    return std::tie(self.columns, self.lost_columns, self.rows, self.warnings, self.notes,
                    self.table_count, self.has_tail);
  }
};

// The file that holds the rows appended to the large copy at `copy`.
inline fs::path tail_of(const fs::path& copy) {
  return copy.string() + "-tail";
}

// Hands out column names: trimmed, never empty, and each only once.
class ColumnNamer {
 public:
  std::string next(std::string_view written);

 private:
  std::set<std::string> taken_;
};

}  // namespace assay::files
