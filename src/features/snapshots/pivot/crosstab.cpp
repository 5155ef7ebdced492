#include "features/snapshots/pivot/crosstab.h"

#include <fmt/core.h>

#include <set>

#include "base/error.h"
#include "base/text.h"
#include "query/warehouse/grouping.h"

namespace assay::snapshots {
namespace {

std::string label_for(const json::Object& values) {
  std::vector<std::string> labels;
  for (const auto& each : values)
    labels.push_back(each.value().is_null() ? "(null)" : warehouse::label_of(each.value()));
  return labels.empty() ? "Total" : join(labels, " / ");
}

// The first of `table`'s rows for each value of `count` dimensions, from the column `first` on.
std::vector<std::size_t> distinct_rows(const warehouse::ResultTable& table, std::size_t first,
                                       std::size_t count) {
  std::vector<std::size_t> rows;
  std::set<std::string> seen;
  for (std::size_t row = 0; row < table.size(); ++row) {
    if (seen.insert(table.key(row, first, count)).second) rows.push_back(row);
  }
  return rows;
}

// What a cell sorts by. NULL comes last.
std::tuple<bool, double, std::string> rank_of(const warehouse::ResultTable& table, std::size_t row,
                                              std::size_t column) {
  const json::Value& cell = table.cell(row, column);
  return {cell.is_null(), table.number(row, column).value_or(Decimal()).to_double().value_or(0),
          warehouse::label_of(cell)};
}

}  // namespace

Crosstab::Line::Line(const warehouse::ResultTable& table, std::size_t row, std::size_t first,
                     std::size_t count)
    : key(table.key(row, first, count)) {
  for (std::size_t column = first; column < first + count; ++column)
    values[table.names()[column]] = table.cell(row, column);
}

// Only a total that covers a withheld cell could give it away, but which do is withheld too. The
// rows and columns are then those of the cells that are left.
void Crosstab::withhold_totals() {
  whole_ = {};
  if (column_dimensions_ > 0) by_row_ = {};
  if (row_dimensions_ > 0) by_column_ = {};
  for (const std::size_t row : distinct_rows(cells_, 0, row_dimensions_))
    rows_.emplace_back(cells_, row, 0, row_dimensions_);
  if (column_dimensions_ == 0) return;
  std::vector<std::size_t> firsts = distinct_rows(cells_, row_dimensions_, column_dimensions_);
  for (std::size_t column = row_dimensions_ + column_dimensions_; column-- > row_dimensions_;)
    std::ranges::stable_sort(firsts, {},
                             [&](std::size_t row) { return rank_of(cells_, row, column); });
  for (const std::size_t row : firsts)
    columns_.emplace_back(cells_, row, row_dimensions_, column_dimensions_);
}

Crosstab::Crosstab(const Query& query, std::span<const std::string> rows,
                   std::span<const std::string> columns, std::size_t figures, std::size_t max_cells)
    : row_dimensions_(rows.size()), column_dimensions_(columns.size()), whole_(query({}, 1)) {
  const auto refuse_if = [&](bool is_too_large) {
    if (!is_too_large) return;
    throw Error(
        ErrorCode::kTooLarge, fmt::format("The pivot would have more than {} cells.", max_cells),
        "Choose dimensions with fewer values, or a coarser grain, such as ordered_at__month.")
        .about("pivot");
  };
  const auto whole_of = [&](std::span<const std::string> by) {
    warehouse::ResultTable found = by.empty() ? whole_ : query(by, max_cells);
    refuse_if(found.receipt().truncated);
    return found;
  };
  by_row_ = whole_of(rows);
  if (!columns.empty()) by_column_ = whole_of(columns);
  refuse_if(by_row_.size() * std::max<std::size_t>(by_column_.size(), 1) * figures > max_cells);
  std::vector<std::string> both(rows.begin(), rows.end());
  both.insert(both.end(), columns.begin(), columns.end());
  cells_ = columns.empty() ? by_row_ : rows.empty() ? by_column_ : whole_of(both);
  for (std::size_t row = 0; row < cells_.size(); ++row)
    positions_[cells_.key(row, 0, both.size())] = row;

  if (warehouse::withholds_groups(cells_.receipt())) {
    withhold_totals();
  } else {
    for (std::size_t row = 0; row < by_row_.size(); ++row)
      rows_.emplace_back(by_row_, row, 0, row_dimensions_);
    for (std::size_t row = 0; row < by_column_.size(); ++row)
      columns_.emplace_back(by_column_, row, 0, column_dimensions_);
  }

  std::set<std::string> taken;
  for (const Line& column : columns_) {
    std::string label = label_for(column.values);
    while (!taken.insert(label).second) label += '_';
    column_labels_.push_back(std::move(label));
  }
}

json::Value Crosstab::row_label(std::size_t row) const {
  const json::Object& values = row_values(row);
  return row_dimensions_ == 1 ? values.begin()->value() : json::Value(label_for(values));
}

json::Value Crosstab::cell(std::size_t row, std::size_t column, std::size_t figure) const {
  const auto found = positions_.find(rows_[row].key + columns_[column].key);
  if (found == positions_.end()) return nullptr;
  return cells_.cell(found->second, row_dimensions_ + column_dimensions_ + figure);
}

json::Value Crosstab::row_total(std::size_t row, std::size_t figure) const {
  return by_row_.cell(row, row_dimensions_ + figure);
}

json::Value Crosstab::column_total(std::size_t column, std::size_t figure) const {
  return by_column_.cell(column, column_dimensions_ + figure);
}

void Crosstab::add_receipts(json::Object& reply) const {
  reply["result_id"] = cells_.receipt().id;
  reply["result_ids"] = json::Object{{"cells", cells_.receipt().id},
                                     {"row_totals", json::string_or_null(by_row_.receipt().id)},
                                     {"col_totals", json::string_or_null(by_column_.receipt().id)},
                                     {"grand_total", json::string_or_null(whole_.receipt().id)}};
  std::vector<std::string> warnings = cells_.receipt().warnings;
  if (warehouse::withholds_groups(cells_.receipt()))
    warnings.emplace_back(warehouse::kTotalsWithheld);
  reply["warnings"] = json::strings(warnings);
}

}  // namespace assay::snapshots
