#pragma once

#include <optional>
#include <string>
#include <string_view>

// Texts, names and times as an .xlsx file holds them.
namespace assay::warehouse {

// Escapes what XML cannot hold, and what Excel would take for such an escape. libxlsxwriter escapes
// the control characters other than NUL.
std::string excel_text(std::string_view text);
// Excel counts a character outside Unicode's first plane as two.
std::size_t excel_length(std::string_view text);

// A name that Excel allows for a sheet: as much of `wanted` as it can be, and then `suffix`.
std::string sheet_name(std::string_view wanted, std::string_view suffix);
// No two sheets' names may be the same in this form.
std::string folded_sheet_name(std::string_view name);

struct ExcelTime {
  double serial = 0;    // Days and their fraction, by the time's own clock.
  std::string format;   // It shows the time's offset, which a serial cannot hold.
  bool is_cut = false;  // Whether the time was finer than a millisecond.
};

// Reads a date or a time as results spell it. Nothing for one that Excel cannot hold.
std::optional<ExcelTime> excel_time(std::string_view text);

}  // namespace assay::warehouse
