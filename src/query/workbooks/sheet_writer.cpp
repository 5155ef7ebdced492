#include "query/workbooks/sheet_writer.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/file_input.h"
#include "base/text.h"
#include "query/files/values/number_spelling.h"
#include "query/workbooks/workbook.h"

namespace assay::workbooks {
namespace {

constexpr std::uint64_t kMaxSheetRows = std::uint64_t{1} << 24U;
constexpr std::uint64_t kMaxSheetCells = 200'000'000;
constexpr std::uint64_t kMaxSheetTextBytes = std::uint64_t{2} << 30U;
constexpr std::size_t kFlushBytes = std::size_t{1} << 16U;

// Control characters of the draft. A field that starts with kFormulaTag has the formula's text, and
// then perhaps kFormulaTag and a doubtful value.
constexpr char kNextField = '\x1F';
constexpr char kFormulaTag = '\x1E';

void append_escaped(std::string& out, std::string_view text) {
  for (const char c : text) {
    if (c == '\n' || c == '\r') {
      out += c == '\n' ? "\\n" : "\\r";
      continue;
    }
    if (c == ',' || c == '"' || c == '\\') out += '\\';
    out += c == '\0' || c == kFormulaTag || c == kNextField ? ' ' : c;
  }
}

bool is_number_text(std::string_view escaped) {
  const std::string text = replace_all(escaped, "\\,", ",");
  return files::read_number(text, files::DecimalMark::kPoint) ||
         files::read_number(text, files::DecimalMark::kComma);
}

Error too_many_cells() {
  return unreadable(
      fmt::format("its sheet is too large: it has more than {} rows, {} cells or {} of text",
                  kMaxSheetRows, kMaxSheetCells, readable_size(kMaxSheetTextBytes)));
}

}  // namespace

std::string CellPlace::name() const {
  std::string letters;
  for (std::uint64_t rest = column + 1; rest > 0; rest = (rest - 1) / 26)
    letters.insert(0, 1, static_cast<char>('A' + ((rest - 1) % 26)));
  return letters + std::to_string(row + 1);
}

std::optional<CellPlace> CellPlace::parse(std::string_view name) {
  std::uint64_t column = 0;
  for (int count = 0; count < 4 && !name.empty() && is_upper(name.front()); ++count) {
    column = (column * 26) + (name.front() - 'A' + 1);
    name.remove_prefix(1);
  }
  const std::uint32_t row = parse_number<std::uint32_t>(name).value_or(0);
  if (column == 0 || row == 0) return std::nullopt;
  return CellPlace{row - 1, column - 1};
}

void SheetWriter::check_room(CellPlace place) const {
  if (place.column >= kMaxColumns) {
    throw unreadable(fmt::format("row {} has more than {} columns", place.row + 1, kMaxColumns));
  }
  if (place.row >= kMaxSheetRows ||
      place.row * std::max<std::uint64_t>(fields_.size(), place.column + 1) > kMaxSheetCells)
    throw too_many_cells();
}

std::string& SheetWriter::field_at(CellPlace place) {
  check_room(place);
  if (place.row < row_) throw damaged("its rows are out of order");
  if (place.column >= fields_.size()) fields_.resize(place.column + 1);
  while (row_ < place.row) end_row();
  reach_ = std::max(reach_, place.column + 1);
  margin_ = std::min(margin_, place.column);
  fields_[place.column].clear();
  return fields_[place.column];
}

void SheetWriter::end_row() {
  for (std::size_t i = 0; i < reach_; ++i) {
    if (i > 0) buffer_ += kNextField;
    buffer_ += fields_[i];
    fields_[i].clear();
  }
  buffer_ += '\n';
  reach_ = 0;
  ++row_;
  if (buffer_.size() >= kFlushBytes) flush(output_.draft);
}

void SheetWriter::flush(int descriptor) {
  written_ += buffer_.size();
  if (written_ > kMaxSheetTextBytes) throw too_many_cells();
  write_all(descriptor, buffer_, "the text of a sheet");
  buffer_.clear();
}

void SheetWriter::text(CellPlace place, std::string_view value) {
  if (!trim(value).empty()) append_escaped(field_at(place), trim(value));
}

void SheetWriter::number(CellPlace place, double value, const CellFormat& format) {
  append_escaped(field_at(place), cell_text(value, format));
}

void SheetWriter::missing_value(CellPlace place, std::string_view formula) {
  std::string& field = field_at(place) = {kFormulaTag, '='};
  append_escaped(field, formula.empty() ? "(formula in " + place.name() + ")" : formula);
}

void SheetWriter::doubtful_value(CellPlace place, std::string_view formula,
                                 std::string_view value) {
  missing_value(place, formula);
  append_escaped(fields_[place.column] += kFormulaTag, value);
}

void SheetWriter::merge(CellPlace first, CellPlace last) {
  if (last.row > first.row) merges_.push_back({first, last.row});
}

std::string_view SheetWriter::settle(std::string_view field, CellPlace place) {
  if (!field.starts_with(kFormulaTag)) return field;
  const std::size_t end = field.find(kFormulaTag, 1);
  if (end != std::string_view::npos && has_calculated_value_) {
    if (doubtful_values_++ == 0) first_doubtful_ = place;
    return field.substr(end + 1);
  }
  if (missing_values_++ == 0) first_missing_ = place;
  return field.substr(0, end).substr(1);
}

// A label that is merged over rows belongs to each. An amount would be counted again. Digits that
// start a row, such as a year or an order's number, are a label.
void SheetWriter::fill_merge(Merge& merge, CellPlace place, std::string_view field,
                             bool starts_row) {
  if (place.row == merge.first.row) {
    const bool is_key = starts_row && std::ranges::all_of(field, is_digit);
    merge.is_amount = !is_key && is_number_text(field);
    if (!field.starts_with(kFormulaTag)) merge.text = field;
  } else if (field.empty() && merge.is_amount) {
    if (!merged_amount_) merged_amount_ = merge.first;
  } else if (field.empty() && !merge.text.empty()) {
    buffer_ += merge.text;
    ++filled_from_merges_;
  }
}

void SheetWriter::complete_row(std::uint64_t row, std::string_view draft) {
  const bool is_blank = draft.empty();
  for (; !merges_.empty() && merges_.back().first.row == row; merges_.pop_back()) {
    if (const std::uint64_t column = merges_.back().first.column; column < open_merges_.size())
      open_merges_[column] = merges_.back();
  }
  for (std::size_t column = 0; column < open_merges_.size() && !is_blank; ++column) {
    const std::string_view field = draft.substr(0, draft.find(kNextField));
    draft.remove_prefix(std::min(field.size() + 1, draft.size()));
    if (column > 0) buffer_ += ',';
    buffer_ += settle(field, {row, column});
    if (Merge& merge = open_merges_[column]; row <= merge.last_row)
      fill_merge(merge, {row, column}, field, column == margin_);
  }
  buffer_ += '\n';
  if (buffer_.size() >= kFlushBytes) flush(output_.text);
}

SheetReport SheetWriter::finish() {
  end_row();
  flush(output_.draft);
  written_ = 0;
  std::ranges::sort(merges_, std::greater(), [](const Merge& merge) { return merge.first.row; });
  open_merges_.resize(fields_.size());
  std::array<char, kFlushBytes> chunk{};
  std::string line;
  std::uint64_t row = 0;
  for (off_t offset = 0;;) {
    const ssize_t size = pread(output_.draft, chunk.data(), chunk.size(), offset);
    if (size < 0) throw system_failure("read the draft of a sheet");
    if (size == 0) break;
    offset += size;
    std::string_view rest(chunk.data(), size);
    for (std::size_t end = 0; (end = rest.find('\n')) != std::string_view::npos; line.clear()) {
      complete_row(row++, line += rest.substr(0, end));
      rest.remove_prefix(end + 1);
    }
    line += rest;
  }
  flush(output_.text);
  return report();
}

SheetReport SheetWriter::report() const {
  constexpr std::string_view kAdvice =
      "Open the workbook in a spreadsheet program, let it calculate, and save it.";
  SheetReport report;
  if (missing_values_ > 0) {
    report.warnings.push_back(
        fmt::format("{} formula(s) have no stored value, first in {}, and are read as text. {}",
                    missing_values_, first_missing_.name(), kAdvice));
  }
  if (doubtful_values_ > 0 && !is_calculated_) {
    report.warnings.push_back(
        fmt::format("{} formula(s) have 0 or nothing stored, first in {}, and may never have been "
                    "calculated. {}",
                    doubtful_values_, first_doubtful_.name(), kAdvice));
  }
  if (merged_amount_) {
    report.warnings.push_back(fmt::format(
        "A number that is merged over rows, first in {}, stands only in the first of them, so that "
        "it is counted once. If it is a label, unmerge it and fill each row.",
        merged_amount_->name()));
  }
  if (filled_from_merges_ > 0)
    report.notes.emplace_back(
        "The text of a cell that is merged over rows stands in each of them.");
  return report;
}

}  // namespace assay::workbooks
