#include "query/warehouse/xlsx/workbook_writer.h"

#include <fmt/core.h>
#include <xlsxwriter.h>

#include <cmath>
#include <utility>

#include "base/decimal.h"
#include "base/text.h"
#include "query/warehouse/xlsx/excel_values.h"

namespace assay::warehouse {
namespace {

using engine::Shape;

constexpr std::size_t kExactDigits = 15;
constexpr std::size_t kCellLength = 32767;

constexpr const char* kLongNumber =
    "Numbers that are written as text, because Excel keeps only 15 digits, and that a sum in "
    "Excel leaves out";
constexpr const char* kNoNumber =
    "Values that are written as text, because they are NaN or infinite";
constexpr const char* kFarTime =
    "Dates that are written as text, because they are before March 1900 or after the year 9999";
constexpr const char* kFineTime =
    "Times that are cut to the millisecond, the finest that Excel shows";

Error beyond_excel(const std::string& message) {
  return {ErrorCode::kTooLarge, message + " Nothing was kept.",
          "Select less, or export as csv or parquet."};
}

void check_written(lxw_error error) {
  if (error != LXW_NO_ERROR)
    throw Error(ErrorCode::kUnavailable,
                fmt::format("Cannot write the workbook: {}", lxw_strerror(error)));
}

// In characters. The rows are not known yet, and Excel shows #### for a number that does not fit.
double width_of(const WorkbookWriter::Column& column) {
  const bool has_clock = column.shape == Shape::kInstant || column.shape == Shape::kLocalTime;
  const std::size_t least = has_clock ? 30 : column.shape == Shape::kDate ? 12 : 20;
  return static_cast<double>(std::clamp<std::size_t>(display_width(column.title) + 4, least, 50));
}

}  // namespace

WorkbookWriter::WorkbookWriter(const fs::path& file, std::uint64_t max_bytes)
    : folder_(file.parent_path()), max_bytes_(max_bytes) {
  std::string folder = folder_;
  lxw_workbook_options options{};
  options.constant_memory = LXW_TRUE;
  options.tmpdir = folder.data();
  workbook_ = workbook_new_opt(file.c_str(), &options);
  if (workbook_ == nullptr) check_written(LXW_ERROR_MEMORY_MALLOC_FAILED);
  bold_ = workbook_add_format(workbook_);
  format_set_bold(bold_);
  heading_ = workbook_add_format(workbook_);
  format_set_bold(heading_);
  format_set_bottom(heading_, LXW_BORDER_THIN);
}

// Only workbook_close() closes a sheet's working file.
WorkbookWriter::~WorkbookWriter() {
  if (workbook_ == nullptr) return;
  for (const lxw_worksheet* sheet : sheets_) fclose(sheet->optimize_tmpfile);
  lxw_workbook_free(workbook_);
}

void WorkbookWriter::add_sheet(std::string_view name, std::vector<Column> columns) {
  if (columns.size() > LXW_COL_MAX)
    throw beyond_excel(
        fmt::format("An Excel sheet has at most 16,384 columns, and this has {}.", columns.size()));
  std::string fit = sheet_name(name, "");
  for (int number = 2; !sheet_names_.insert(folded_sheet_name(fit)).second; ++number)
    fit = sheet_name(name, fmt::format(" ({})", number));
  lxw_worksheet* sheet = workbook_add_worksheet(workbook_, fit.c_str());
  if (sheet == nullptr) check_written(LXW_ERROR_CREATING_TMPFILE);
  sheets_.push_back(sheet);
  columns_ = std::move(columns);
  row_ = 0;
  has_notes_ = false;
  if (columns_.empty()) {
    check_written(worksheet_set_column(sheet, 0, 0, 20, nullptr));
    return;
  }
  for (std::size_t at = 0; at < columns_.size(); ++at) {
    const auto column = static_cast<lxw_col_t>(at);
    check_written(worksheet_set_column(sheet, column, column, width_of(columns_[at]), nullptr));
    write_text(at, columns_[at].title, heading_);
  }
  worksheet_freeze_panes(sheet, 1, 0);
  next_row();
}

void WorkbookWriter::add_row(std::span<const engine::Cell> cells) {
  if (row_ == LXW_ROW_MAX)
    throw beyond_excel(
        "An Excel sheet has at most 1,048,576 rows, with its header, and this result has more.");
  for (std::size_t column = 0; column < cells.size(); ++column) write_cell(column, cells[column]);
  next_row();
}

void WorkbookWriter::end_table() {
  if (columns_.empty()) return;
  check_written(worksheet_autofilter(sheets_.back(), 0, 0, row_ - 1,
                                     static_cast<lxw_col_t>(columns_.size() - 1)));
}

void WorkbookWriter::add_total(std::string_view label, std::span<const engine::Cell> cells) {
  write_text(0, label, bold_);
  if (!cells.front().is_null()) next_row();
  // A formula's total, such as a mean, may be a float below integers or decimals.
  constexpr int kPlacesOfAmounts = 6;
  for (std::size_t at = 0; at < cells.size(); ++at) {
    if (const auto number = Decimal::parse(cells[at].json); number && number->scale() > 0)
      columns_[at].shape = number->scale() > kPlacesOfAmounts || columns_[at].shape == Shape::kFloat
                               ? Shape::kFloat
                               : Shape::kDecimal;
  }
  add_row(cells);
}

void WorkbookWriter::add_note(std::string_view label, std::string_view text) {
  if (!std::exchange(has_notes_, true) && row_ > 0) ++row_;
  write_text(0, label, bold_);
  // Even with every character escaped, a piece fits a cell.
  constexpr std::size_t kPieceBytes = kCellLength / 7;
  do {
    const std::string_view piece = utf8_prefix(text.substr(0, text.find('\n')), kPieceBytes);
    write_text(1, piece);
    next_row();
    text.remove_prefix(piece.size());
    consume(text, "\n");
  } while (!text.empty());
}

void WorkbookWriter::write_cell(std::size_t column, const engine::Cell& cell) {
  if (cell.is_null()) return;
  const std::string text = cell.text();
  switch (columns_[column].shape) {
    case Shape::kBool:
      check_written(worksheet_write_boolean(sheets_.back(), row_, static_cast<lxw_col_t>(column),
                                            text == "true" ? 1 : 0, nullptr));
      return;
    case Shape::kInteger:
    case Shape::kFloat:
    case Shape::kDecimal:
      if (write_number(column, text)) return;
      break;
    case Shape::kDate:
    case Shape::kInstant:
    case Shape::kLocalTime:
      if (write_time(column, text)) return;
      break;
    default: break;
  }
  write_text(column, text);
}

bool WorkbookWriter::write_number(std::size_t column, const std::string& text) {
  const Column& own = columns_[column];
  const std::optional<Decimal> number = Decimal::parse(text);
  const double value = number ? number->to_double().value_or(INFINITY) : NAN;
  const bool is_in_range =
      number && (number->digits.empty() || (std::isnormal(value) && std::abs(value) < 1e308));
  // A float's last digits are not exact at its source either.
  if (!is_in_range || (own.shape != Shape::kFloat && number->digits.size() > kExactDigits)) {
    count(column, number ? kLongNumber : kNoNumber);
    return false;
  }
  // The format General shows a number of 12 digits with an exponent.
  const char* plain = own.shape == Shape::kInteger   ? "0"
                      : own.shape == Shape::kDecimal ? "0.00################"
                                                     : "General";
  check_written(
      worksheet_write_number(sheets_.back(), row_, static_cast<lxw_col_t>(column), value,
                             number_format(own.number_format.empty() ? plain : own.number_format)));
  return true;
}

bool WorkbookWriter::write_time(std::size_t column, std::string_view text) {
  const std::optional<ExcelTime> time = excel_time(text);
  if (!time || time->is_cut) count(column, time ? kFineTime : kFarTime);
  if (!time) return false;
  check_written(worksheet_write_number(sheets_.back(), row_, static_cast<lxw_col_t>(column),
                                       time->serial, number_format(time->format)));
  return true;
}

void WorkbookWriter::write_text(std::size_t column, std::string_view text, lxw_format* format) {
  const auto write = [&] {
    return worksheet_write_string(sheets_.back(), row_, static_cast<lxw_col_t>(column),
                                  excel_text(text).c_str(), format);
  };
  const lxw_error error =
      excel_length(text) > kCellLength ? LXW_ERROR_MAX_STRING_LENGTH_EXCEEDED : write();
  if (error == LXW_ERROR_MAX_STRING_LENGTH_EXCEEDED) {
    throw beyond_excel(fmt::format(
        "An Excel cell holds at most 32,767 characters, and one in the column {} has more.",
        abbreviate(columns_.at(column).title)));
  }
  check_written(error);
}

void WorkbookWriter::count(std::size_t column, const char* change) {
  ++changes_[{columns_[column].title, change}];
}

void WorkbookWriter::next_row() {
  constexpr std::uint32_t kRowsBetweenChecks = 64;
  if (++row_ % kRowsBetweenChecks == 0) checked_bytes();
}

// The library ignores a failure to write, which would leave rows out.
std::uint64_t WorkbookWriter::checked_bytes() const {
  std::uint64_t bytes = 0;
  for (const lxw_worksheet* sheet : sheets_) {
    FILE* file = sheet->optimize_tmpfile;
    if (fflush(file) != 0 || ferror(file) != 0) throw system_failure("write the workbook");
    bytes += static_cast<std::uint64_t>(ftell(file));
  }
  if (bytes > max_bytes_) {
    throw Error(ErrorCode::kTooLarge,
                fmt::format("Before it is compressed, the workbook is larger than the limit of {}. "
                            "Nothing was kept.",
                            readable_size(max_bytes_)),
                "Select fewer rows or columns.");
  }
  return bytes;
}

lxw_format* WorkbookWriter::number_format(const std::string& pattern) {
  lxw_format*& format = number_formats_[pattern];
  if (format == nullptr) {
    format = workbook_add_format(workbook_);
    format_set_num_format(format, pattern.c_str());
  }
  return format;
}

std::vector<std::string> WorkbookWriter::close() {
  constexpr std::uint64_t kSpareBytes = 1 << 20;
  const std::uint64_t bytes = checked_bytes();
  // The library copies each sheet once more, and would not notice a full disk.
  if (std::error_code unknown; fs::space(folder_, unknown).available < bytes + kSpareBytes)
    throw Error(ErrorCode::kUnavailable, "Cannot write the workbook: the disk is too full.");
  workbook_->options.use_zip64 = bytes > INT32_MAX ? LXW_TRUE : LXW_FALSE;
  check_written(workbook_close(std::exchange(workbook_, nullptr)));
  std::vector<std::string> warnings;
  warnings.reserve(changes_.size());
  for (const auto& [change, cells] : changes_)
    warnings.push_back(
        fmt::format("{}: {} in the column {}.", change.second, cells, abbreviate(change.first)));
  return warnings;
}

}  // namespace assay::warehouse
