#pragma once

#include <map>
#include <set>

#include "base/file.h"
#include "query/engine/rows.h"

// NOLINTBEGIN(readability-identifier-naming): libxlsxwriter names them.
struct lxw_format;
struct lxw_workbook;
struct lxw_worksheet;
// NOLINTEND(readability-identifier-naming)

namespace assay::warehouse {

// Writes an Excel workbook, sheet by sheet and row by row, in flat memory. Text is never a formula.
// A value that Excel would change is written as text. What exceeds a limit of Excel's, or
// `max_bytes` before compression, throws TOO_LARGE. One thread at a time.
class WorkbookWriter {
 public:
  struct Column {
    std::string title;
    engine::Shape shape = engine::Shape::kText;
    std::string number_format;  // As Excel writes one. Empty for the shape's own.
  };

  // Its working files go in the folder of `file`.
  WorkbookWriter(const fs::path& file, std::uint64_t max_bytes);
  WorkbookWriter(const WorkbookWriter&) = delete;
  WorkbookWriter& operator=(const WorkbookWriter&) = delete;
  ~WorkbookWriter();

  // Starts a sheet, with a row of titles if it has columns. Its name is as near to `name` as Excel
  // allows.
  void add_sheet(std::string_view name, std::vector<Column> columns);
  void add_row(std::span<const engine::Cell> cells);
  // The rows so far can be sorted and filtered. Those that follow stay in their place.
  void end_table();
  // Adds a row of numbers below a table. A cell may be NULL, and the label takes the first one if
  // so.
  void add_total(std::string_view label, std::span<const engine::Cell> cells);
  // Adds a label with a text beside it, which takes a row for each of its lines. The first note
  // after a table leaves a row free.
  void add_note(std::string_view label, std::string_view text);

  // Writes the file. Returns a warning for each column with values that Excel cannot hold.
  std::vector<std::string> close();

 private:
  void write_cell(std::size_t column, const engine::Cell& cell);
  bool write_number(std::size_t column, const std::string& text);
  bool write_time(std::size_t column, std::string_view text);
  void write_text(std::size_t column, std::string_view text, lxw_format* format = nullptr);
  void count(std::size_t column, const char* change);
  void next_row();
  // The size of the sheets so far. Throws when it is too large, or a write has failed.
  std::uint64_t checked_bytes() const;
  lxw_format* number_format(const std::string& pattern);

  fs::path folder_;
  std::uint64_t max_bytes_;
  lxw_workbook* workbook_ = nullptr;
  lxw_format* bold_ = nullptr;
  lxw_format* heading_ = nullptr;
  std::map<std::string, lxw_format*> number_formats_;
  std::vector<lxw_worksheet*> sheets_;
  std::set<std::string> sheet_names_;  // Folded.
  std::map<std::pair<std::string, std::string_view>, std::uint64_t>
      changes_;  // By column and kind.

  // Of the last sheet.
  std::vector<Column> columns_;
  std::uint32_t row_ = 0;
  bool has_notes_ = false;
};

}  // namespace assay::warehouse
