#include "features/snapshots/pivot/crosstab.h"

#include <fmt/core.h>

#include <set>

#include "base/error.h"
#include "base/text.h"

namespace assay::snapshots {
namespace {

json::Object values_of(const warehouse::ResultTable& rows, std::size_t row, std::size_t count) {
  json::Object values;
  for (std::size_t column = 0; column < count; ++column)
    values[rows.names()[column]] = rows.cell(row, column);
  return values;
}

std::string label_for(const json::Object& values) {
  std::vector<std::string> labels;
  for (const auto& each : values)
    labels.push_back(each.value().is_null() ? "(null)" : warehouse::label_of(each.value()));
  return labels.empty() ? "Total" : join(labels, " / ");
}

}  // namespace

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

  std::set<std::string> taken;
  for (std::size_t column = 0; column < by_column_.size(); ++column) {
    std::string label = label_for(column_values(column));
    while (!taken.insert(label).second) label += '_';
    column_labels_.push_back(std::move(label));
  }
}

json::Object Crosstab::row_values(std::size_t row) const {
  return values_of(by_row_, row, row_dimensions_);
}

json::Object Crosstab::column_values(std::size_t column) const {
  return values_of(by_column_, column, column_dimensions_);
}

json::Value Crosstab::row_label(std::size_t row) const {
  return row_dimensions_ == 1 ? by_row_.cell(row, 0) : json::Value(label_for(row_values(row)));
}

json::Value Crosstab::cell(std::size_t row, std::size_t column, std::size_t figure) const {
  const auto found = positions_.find(by_row_.key(row, 0, row_dimensions_) +
                                     by_column_.key(column, 0, column_dimensions_));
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
                                     {"row_totals", by_row_.receipt().id},
                                     {"col_totals", json::string_or_null(by_column_.receipt().id)},
                                     {"grand_total", whole_.receipt().id}};
  reply["warnings"] = json::strings(cells_.receipt().warnings);
}

}  // namespace assay::snapshots
