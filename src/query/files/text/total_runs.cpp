#include "query/files/text/total_runs.h"

#include <algorithm>
#include <cmath>

#include "query/files/values/column_names.h"

namespace assay::files {
namespace {

// So many rows do not add up to another by chance, however round it is.
constexpr std::uint64_t kRowsOfLongRun = 100;

double magnitude_of(const RowAmount& amount) {
  return std::abs(amount[0] == 0 ? amount[1] : amount[0]);
}

// Whether the column holds names, dates or ids. A number that leads a name is an id or a year.
bool holds_row_labels(const TableLayout& layout, std::size_t column) {
  const std::vector<ColumnShape>& shapes = layout.shapes;
  if (!shapes[column].is_usually_filled) return false;
  return shapes[column].look != Look::kNumber || is_name_of_identifiers(layout.header[column]) ||
         (column == layout.first_column && column + 2 < shapes.size() &&
          shapes[column + 1].look == Look::kText);
}

}  // namespace

void RunFinder::Run::add(const RowAmounts& amounts) {
  columns.resize(amounts.size());
  for (std::size_t i = 0; i < amounts.size(); ++i) {
    if (amounts[i] == RowAmount()) continue;
    Parts& parts = columns[i];
    parts = {
        {parts.sum[0] + amounts[i][0], parts.sum[1] + amounts[i][1]}, amounts[i], parts.count + 1};
  }
  ++rows;
}

RunFinder::RunFinder(const TableLayout& layout) {
  const auto dates = std::ranges::find(layout.shapes, Look::kDate, &ColumnShape::look);
  if (dates != layout.shapes.end()) date_column_ = dates - layout.shapes.begin();
  for (std::size_t i = 0; i < layout.shapes.size(); ++i)
    if (holds_row_labels(layout, i)) label_columns_.push_back(i);
}

RunFinder::Labels RunFinder::labels_of(std::span<const std::string_view> fields) const {
  const bool has_date = date_column_ && *date_column_ < fields.size() &&
                        look_of(fields[*date_column_]) == Look::kDate;
  const auto lacks = [&](std::size_t i) {
    if (i == date_column_) return !has_date;
    return i >= fields.size() || is_blank_label(fields[i]) || fields[i] == "-";
  };
  return {std::ranges::any_of(label_columns_, lacks), has_date};
}

// Journals balance and payments settle invoices, so a sum says nothing against a complete row.
bool RunFinder::is_data(Labels labels) const {
  return (labels.has_date && do_dates_vary_) || (!labels.lacks_one && label_columns_.size() > 1);
}

bool RunFinder::is_sum(const RowAmounts& stated, Labels labels, const Run& run) const {
  if (is_data(labels)) return false;
  std::size_t numbers = 0;
  std::size_t sums = 0;
  std::optional<double> first_share;
  bool is_proven = false;
  for (std::size_t i = 0; i < run.columns.size(); ++i) {
    if (stated[i] != RowAmount()) ++numbers;
    const Parts& parts = run.columns[i];
    const auto mark = agreeing_mark(stated[i], parts.sum, kExactSumTolerance);
    if (!mark || parts.count < 2) continue;
    ++sums;
    const double sum = stated[i][*mark];
    if (std::abs(sum) < 10 && !has_digits(sum, 3)) continue;  // As 1, 2, 3 do, by chance.
    // A column in proportion to another, as a tax is to its price, is no further evidence.
    const double share = parts.latest[*mark] / sum;
    if (!first_share) first_share = share;
    is_proven = is_proven || std::abs(share / *first_share - 1) > 0.01 ||
                (parts.count > 2 && has_digits(sum, 4)) || parts.count >= kRowsOfLongRun ||
                (labels.lacks_one &&
                 (parts.count > 2 || has_digits(sum, 3) || (date_column_ && !labels.has_date)));
  }
  // Rates add up to nothing, so not all of a total's numbers are sums.
  return is_proven && sums * 3 >= numbers;
}

void RunFinder::add(std::span<const std::string_view> fields, const RowAmounts& amounts,
                    const CsvRecord& place) {
  if (date_column_ && *date_column_ < fields.size()) {
    if (all_.rows == 0) first_date_ = fields[*date_column_];
    do_dates_vary_ = do_dates_vary_ || first_date_ != fields[*date_column_];
  }
  const LeftOutRow row{.place = {place.begin, place.end, place.line},
                       .last_line = place.last_line,
                       .is_doubtful = true};
  const Labels labels = labels_of(fields);
  last_total_ = is_sum(amounts, labels, all_) ? std::optional(row) : std::nullopt;
  if (group_.rows == 0) group_head_ = {row, amounts, labels, {}};
  if (all_.rows == 0) first_ = group_head_;
  if (all_.rows > 0) first_.below.add(amounts);
  if (group_.rows > 0) group_head_.below.add(amounts);
  all_.add(amounts);
  largest_.resize(amounts.size());
  for (std::size_t i = 0; i < amounts.size(); ++i)
    largest_[i] = std::max(largest_[i], magnitude_of(amounts[i]));

  if (is_sum(amounts, labels, group_)) {
    end_group(row, /*is_sure=*/true);
  } else if (is_sum(group_head_)) {
    end_group(group_head_.row, group_.rows > 2);
  } else {
    group_.add(amounts);
  }
}

void RunFinder::end_group(const LeftOutRow& subtotal, bool is_sure) {
  are_subtotals_sure_ = is_sure || first_subtotal_;
  if (!first_subtotal_) first_subtotal_ = subtotal;
  grouped_rows_ += group_.rows + 1;
  group_ = {};
}

bool RunFinder::is_dwarfed_by(std::span<const std::string_view> fields,
                              const RowAmounts& amounts) const {
  std::size_t numbers = 0;
  std::size_t large = 0;
  for (std::size_t i = 0; i < largest_.size(); ++i) {
    if (largest_[i] == 0 || amounts[i] == RowAmount()) continue;
    ++numbers;
    if (magnitude_of(amounts[i]) > 3 * largest_[i]) ++large;
  }
  return large > 0 && large * 3 >= numbers && !is_data(labels_of(fields));
}

std::optional<LeftOutRow> RunFinder::first_total() const {
  // Revenue, costs and profit are no total and its two parts.
  return first_.below.rows > 2 && is_sum(first_) ? std::optional(first_.row) : std::nullopt;
}

std::optional<LeftOutRow> RunFinder::first_subtotal() const {
  if (!are_subtotals_sure_ || grouped_rows_ * 2 <= all_.rows) return std::nullopt;
  LeftOutRow row = first_subtotal_.value();
  row.is_one_of_several = true;
  return row;
}

bool may_hide_totals(const TableLayout& layout, Records first_rows, Records last_rows) {
  const std::vector<std::size_t> columns = amount_columns(layout);
  std::vector<std::string_view> fields;
  RowAmounts amounts;
  const auto read = [&](const CsvRecord& row) {
    fields.assign(row.fields.begin(), row.fields.end());
    read_amounts(fields, columns, amounts);
  };
  const auto finder_of = [&](Records rows) {
    RunFinder finder(layout);
    for (const CsvRecord& row : rows) {
      read(row);
      finder.add(fields, amounts, row);
    }
    return finder;
  };
  const auto dwarfs = [&](const CsvRecord& row, Records others) {
    const RunFinder finder = finder_of(others);
    read(row);
    return finder.is_dwarfed_by(fields, amounts);
  };
  return (!first_rows.empty() && dwarfs(first_rows.front(), first_rows.subspan(1))) ||
         (!last_rows.empty() && dwarfs(last_rows.back(), last_rows.first(last_rows.size() - 1))) ||
         finder_of(first_rows).first_subtotal();
}

}  // namespace assay::files
