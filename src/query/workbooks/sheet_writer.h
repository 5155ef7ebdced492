#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "query/workbooks/cell_format.h"
#include "query/workbooks/sheets.h"

namespace assay::workbooks {

// From 0.
struct CellPlace {
  std::uint64_t row = 0;
  std::uint64_t column = 0;

  // Such as "B7".
  std::string name() const;
  static std::optional<CellPlace> parse(std::string_view name);
};

// Writes cells as text with commas and backslash escapes: a line for each row, all equally wide.
// The width and the merged cells are known last, so the rows first go to a draft.
class SheetWriter {
 public:
  explicit SheetWriter(const SheetOutput& output) : output_(output) {}

  // Throws unreadable() if a sheet that reaches `place` is too large.
  void check_room(CellPlace place) const;
  // Rows come in order, and the cells of a row in any.
  void text(CellPlace place, std::string_view value);
  void number(CellPlace place, double value, const CellFormat& format);
  // A formula that was saved without its value. `formula` may be empty.
  void missing_value(CellPlace place, std::string_view formula);
  // A formula with 0 or nothing as its value, in a file from a program that may not calculate.
  // The value counts only if some formula of the sheet has another one.
  void doubtful_value(CellPlace place, std::string_view formula, std::string_view value);
  void note_calculated_value() { has_calculated_value_ = true; }
  // For a format whose writers calculate all formulas or none.
  void note_calculated_sheet() { has_calculated_value_ = is_calculated_ = true; }
  void merge(CellPlace first, CellPlace last);

  SheetReport finish();
  std::size_t width() const { return fields_.size(); }

 private:
  struct Merge {
    CellPlace first;
    std::uint64_t last_row = 0;
    std::string text;
    bool is_amount = false;
  };

  std::string& field_at(CellPlace place);
  void end_row();
  void flush(int descriptor);
  void complete_row(std::uint64_t row, std::string_view draft);
  void fill_merge(Merge& merge, CellPlace place, std::string_view field, bool starts_row);
  std::string_view settle(std::string_view field, CellPlace place);
  SheetReport report() const;

  SheetOutput output_;
  std::string buffer_;
  std::uint64_t written_ = 0;
  std::vector<std::string> fields_;  // Of the current row, as far as `reach_`.
  std::size_t reach_ = 0;
  std::uint64_t margin_ = std::numeric_limits<std::uint64_t>::max();  // The first filled column.
  std::uint64_t row_ = 0;
  std::vector<Merge> merges_;       // Those of several rows.
  std::vector<Merge> open_merges_;  // By column.
  std::uint64_t filled_from_merges_ = 0;
  std::optional<CellPlace> merged_amount_;  // The first that leaves a row without its number.
  bool has_calculated_value_ = false;
  bool is_calculated_ = false;
  std::uint64_t missing_values_ = 0;
  std::uint64_t doubtful_values_ = 0;
  CellPlace first_missing_;
  CellPlace first_doubtful_;
};

}  // namespace assay::workbooks
