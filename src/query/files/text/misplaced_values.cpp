#include "query/files/text/misplaced_values.h"

#include <algorithm>

namespace assay::files {
namespace {

constexpr std::uint64_t kRowsLearned = 1000;
constexpr std::size_t kMostRaggedKinds = 10'000;

constexpr char kTextKind = 1;
constexpr char kDateKind = 2;
constexpr char kFractionKind = 4;
// A bit each for whole numbers of one, two, three and more digits.
constexpr char kOneDigitKind = 8;
constexpr char kWholeKinds = 15 * kOneDigitKind;
// It takes so many rows to show how large a column's numbers are.
constexpr std::uint64_t kRowsForSizes = 3;

// 0 for no value, which fits any column.
char kind_of(std::string_view field) {
  const Look look = look_of(field);
  if (look <= Look::kMarker) return 0;
  if (look == Look::kText) return kTextKind;
  if (look == Look::kDate) return kDateKind;
  if (!std::ranges::all_of(field.substr(1), is_digit)) return kFractionKind;
  const auto digits = std::ranges::count_if(field, is_digit);
  return static_cast<char>(kOneDigitKind << std::clamp<std::ptrdiff_t>(digits - 1, 0, 3));
}

// Prose has a space after its commas, and rows have none.
std::size_t find_bare_separator(std::string_view text, char separator) {
  std::size_t at = text.find(separator);
  while (at != std::string_view::npos && separator != '\t' && text.substr(at + 1).starts_with(' '))
    at = text.find(separator, at + 1);
  return at;
}

// Counts the lines of a record, and those of them that could be rows.
struct LineTally {
  const TableLayout& layout;
  std::size_t record_width;
  std::size_t lines = 0;
  std::size_t rows = 0;
  std::size_t column = 0;
  bool fits = true;

  void add_field(std::string_view field) {
    if (column < layout.shapes.size() && layout.shapes[column].holds_values())
      fits = fits && look_of(trim(field)) != Look::kText;
    ++column;
  }

  void add_unquoted(std::string_view text) {
    for (bool has_more = true; has_more;) {
      const std::size_t line_end = text.find_first_of("\r\n");
      const std::size_t end =
          std::min(line_end, find_bare_separator(text.substr(0, line_end), layout.separator));
      add_field(text.substr(0, end));
      has_more = end != std::string_view::npos;
      if (!has_more) continue;
      if (end == line_end) end_line();
      text.remove_prefix(
          end == line_end ? std::min(text.find_first_not_of("\r\n", end), text.size()) : end + 1);
    }
  }

  void end_line() {
    ++lines;
    if (fits && (column == layout.header.size() ||
                 (column > layout.header.size() && column == record_width)))
      ++rows;
    column = 0;
    fits = true;
  }
};

}  // namespace

bool swallows_rows(const TableLayout& layout, std::span<const std::string_view> fields,
                   bool spans_lines) {
  // On one line, the sign is a short row whose last value would land in a column of such values.
  if (!spans_lines &&
      (fields.size() >= layout.shapes.size() || !layout.shapes.back().holds_values()))
    return false;
  const auto is_suspect = [&](std::string_view field) {
    return find_bare_separator(field, layout.separator) != std::string_view::npos &&
           (spans_lines ? field.find_first_of("\r\n") != std::string_view::npos
                        : look_of(field) == Look::kText);
  };
  if (std::ranges::none_of(fields, is_suspect)) return false;
  LineTally tally{layout, fields.size()};
  for (const std::string_view field : fields) {
    if (is_suspect(field)) {
      tally.add_unquoted(field);
    } else {
      tally.add_field(field);
    }
  }
  tally.end_line();
  return tally.rows * 4 >= tally.lines * 3;
}

ShiftFinder::ShiftFinder(Records rows, std::size_t least_fields) {
  // Some programs end every row with a separator that the header lacks.
  std::map<std::size_t, std::size_t> counts = {{least_fields, 0}};
  for (const CsvRecord& row : rows) {
    if (row.fields.size() >= least_fields) ++counts[row.fields.size()];
  }
  const auto count_of = [](const auto& entry) { return entry.second; };
  columns_.resize(std::ranges::max_element(counts, {}, count_of)->first);
}

void ShiftFinder::add(std::span<const std::string_view> fields, std::uint64_t line) {
  if (is_ragged(fields.size())) {
    ++ragged_rows_;
    std::string kinds;
    for (const std::string_view field : fields) kinds += kind_of(field);
    if (ragged_.size() < kMostRaggedKinds) ragged_.emplace(std::move(kinds), line);
  } else if (whole_rows_++ < kRowsLearned || ragged_rows_ > 0) {
    for (std::size_t i = 0; i < columns_.size(); ++i)
      columns_[i] = static_cast<char>(columns_[i] | kind_of(fields[i]));
  }
}

// Nothing if the values fit where they stand, or fit nowhere.
std::optional<std::size_t> ShiftFinder::find_misfit(std::string_view kinds) const {
  const bool is_long = kinds.size() > columns_.size();
  std::size_t spare = is_long ? kinds.size() - columns_.size() : columns_.size() - kinds.size();
  std::optional<std::size_t> misfit;
  const auto fits = [&](char kind, char held) {
    if (kind == 0 || (held & kind) != 0) return true;
    if (held == 0) return kind == kTextKind || (!is_long && !misfit);
    if ((kind & kWholeKinds) != 0) {
      const int near_sizes = whole_rows_ < kRowsForSizes ? kWholeKinds : (kind * 2) | (kind / 2);
      return (held & (near_sizes | kFractionKind) & (kWholeKinds | kFractionKind)) != 0;
    }
    // It takes several rows to show that a column has only whole numbers.
    return kind == kFractionKind && (held & kWholeKinds) != 0 && whole_rows_ < 2 * ragged_rows_;
  };
  for (std::size_t field = 0, column = 0; field < kinds.size() && column < columns_.size();) {
    if (fits(kinds[field], columns_[column])) {
      ++field;
      ++column;
      continue;
    }
    if (spare-- == 0) return std::nullopt;
    misfit = misfit.value_or(column);
    ++(is_long ? field : column);
  }
  return misfit;
}

std::optional<ShiftFinder::Shift> ShiftFinder::finish() const {
  std::optional<Shift> first;
  for (const auto& [kinds, line] : ragged_) {
    const auto column = find_misfit(kinds);
    if (column && whole_rows_ > 0 && (!first || line < first->line))
      first = {line, kinds.size(), columns_.size(), *column};
  }
  return first;
}

}  // namespace assay::files
