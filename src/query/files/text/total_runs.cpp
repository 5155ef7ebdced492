#include "query/files/text/total_runs.h"

#include <algorithm>
#include <cmath>

namespace assay::files {
namespace {

// Below these, round numbers add up too often by chance: 1, 2, 3, 6, or shares of 50, 25, 15, 10.
constexpr double kLeastRoundTotal = 10;
constexpr double kLeastRoundHead = 100;

double magnitude_of(const RowAmount& amount) {
  return std::abs(amount[0] == 0 ? amount[1] : amount[0]);
}

// As 111, 222, 333 is, and 125, 125, 250.
bool is_series(double sum, double second) {
  return std::abs(std::remainder(sum / (sum - second), 1)) < kExactSumTolerance &&
         std::abs(sum) < 4 * std::abs(sum - second);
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
}

// Rates and ids add up to nothing, so not all of a total's numbers are sums.
RunFinder::Proof RunFinder::prove(const RowAmounts& stated, const Run& run, double least_round,
                                  bool is_undated) {
  std::size_t numbers = 0;
  std::size_t sums = 0;
  std::size_t signs = is_undated ? 1 : 0;
  bool is_precise = false;
  for (std::size_t i = 0; i < run.columns.size(); ++i) {
    if (stated[i] != RowAmount()) ++numbers;
    const Parts& parts = run.columns[i];
    const auto mark = agreeing_mark(stated[i], parts.sum, kExactSumTolerance);
    if (!mark || parts.count < 2) continue;
    ++sums;
    const double sum = stated[i][*mark];
    if (parts.count == 2 && is_series(sum, parts.latest[*mark])) continue;
    is_precise = is_precise || has_three_digits(sum);
    if (std::abs(sum) >= least_round) signs += parts.count > 2 ? 2 : 1;
  }
  if (is_precise && sums * 3 >= numbers) return Proof::kPrecise;
  return signs > 1 && sums * 2 >= numbers ? Proof::kRound : Proof::kNone;
}

RunFinder::Proof RunFinder::prove(const Head& head) const {
  return head.has_date && do_dates_vary_ ? Proof::kNone
                                         : prove(head.amounts, head.below, kLeastRoundHead);
}

bool RunFinder::has_date(std::span<const std::string_view> fields) const {
  return date_column_ && *date_column_ < fields.size() &&
         look_of(fields[*date_column_]) == Look::kDate;
}

void RunFinder::add(std::span<const std::string_view> fields, const RowAmounts& amounts,
                    const CsvRecord& place) {
  bool is_undated = false;
  if (date_column_ && *date_column_ < fields.size()) {
    is_undated = !has_digit(fields[*date_column_]);
    if (all_.rows == 0) first_date_ = fields[*date_column_];
    do_dates_vary_ = do_dates_vary_ || first_date_ != fields[*date_column_];
  }
  const LeftOutRow row{.place = {place.begin, place.end, place.line},
                       .last_line = place.last_line,
                       .is_doubtful = true};
  const auto prove_under = [&](const Run& run) {
    const Proof proof = prove(amounts, run, kLeastRoundTotal, is_undated);
    return proof != Proof::kNone && do_dates_vary_ && has_date(fields) ? Proof::kNone : proof;
  };
  last_total_ = prove_under(all_) == Proof::kNone ? std::nullopt : std::optional(row);
  if (group_.rows == 0) group_head_ = {row, amounts, has_date(fields), {}};
  if (all_.rows == 0) first_ = group_head_;
  if (all_.rows > 0) first_.below.add(amounts);
  if (group_.rows > 0) group_head_.below.add(amounts);
  all_.add(amounts);
  largest_.resize(amounts.size());
  for (std::size_t i = 0; i < amounts.size(); ++i)
    largest_[i] = std::max(largest_[i], magnitude_of(amounts[i]));

  if (const Proof proof = prove_under(group_); proof != Proof::kNone) {
    end_group(row, proof == Proof::kPrecise);
  } else if (const Proof above = prove(group_head_); above != Proof::kNone) {
    end_group(group_head_.row, above == Proof::kPrecise && group_.rows > 2);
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
  return large > 0 && large * 3 >= numbers && !(do_dates_vary_ && has_date(fields));
}

std::optional<LeftOutRow> RunFinder::first_total() const {
  // Revenue, costs and profit are no total and its two parts.
  return first_.below.rows > 2 && prove(first_) != Proof::kNone ? std::optional(first_.row)
                                                                : std::nullopt;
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
