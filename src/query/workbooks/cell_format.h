#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace assay::workbooks {

// What a cell's number format says that its number means.
struct CellFormat {
  enum class Kind : std::uint8_t { kNumber, kDate, kTime, kDuration };

  Kind kind = Kind::kNumber;
  std::string unit;        // A currency, or files::kFractionUnit.
  std::size_t digits = 0;  // Of a code such as 00501, which zeros fill up.
  bool is_from_1904 = false;

  // Of a format code such as "#,##0.00 [$€-407]".
  static CellFormat of_code(std::string_view code);
};

// The formats of an Excel workbook's cell styles.
class CellStyles {
 public:
  void define_format(int id, std::string_view code) { defined_[id] = CellFormat::of_code(code); }
  // After its format, if the workbook defines that.
  void add_style(int format_id);
  void count_from_1904();

  const CellFormat& operator[](std::size_t style) const {
    return style < styles_.size() ? styles_[style] : plain_;
  }

 private:
  std::map<int, CellFormat> defined_;
  std::vector<CellFormat> styles_;
  CellFormat plain_;
};

// A date or a time in ISO 8601, a code with its zeros, or a number with its unit as
// number_spelling.h describes it.
std::string cell_text(double number, const CellFormat& format);
// Of a date that is stored in ISO 8601. Cells have no time zone, and a day has no midnight.
std::string_view iso_cell_text(std::string_view stored);

}  // namespace assay::workbooks
