#pragma once

#include <functional>
#include <map>

#include "query/warehouse/result_table.h"

namespace assay::snapshots {

// Figures by some row dimensions and some column dimensions. Each total has a query of its own,
// since averages and distinct counts do not add up.
class Crosstab {
 public:
  // Gives a sorted row for each value of the dimensions: the dimensions, and then the figures.
  using Query =
      std::function<warehouse::ResultTable(std::span<const std::string> by, std::size_t max_rows)>;

  // Throws TOO_LARGE when the table would have more than `max_cells` figures.
  Crosstab(const Query& query, std::span<const std::string> rows,
           std::span<const std::string> columns, std::size_t figures, std::size_t max_cells);

  std::size_t height() const { return rows_.size(); }
  // The number of columns, which is 0 without column dimensions.
  std::size_t width() const { return column_labels_.size(); }

  // The values of a row's or a column's dimensions, by name.
  const json::Object& row_values(std::size_t row) const { return rows_[row].values; }
  const json::Object& column_values(std::size_t column) const { return columns_[column].values; }
  // A row's one value, or a label of several.
  json::Value row_label(std::size_t row) const;
  // No two columns have the same label.
  const std::string& column_label(std::size_t column) const { return column_labels_[column]; }

  // A figure is null where there are no data, and where min_group_size withholds it.
  json::Value cell(std::size_t row, std::size_t column, std::size_t figure) const;
  json::Value row_total(std::size_t row, std::size_t figure) const;
  json::Value column_total(std::size_t column, std::size_t figure) const;
  json::Value grand_total(std::size_t figure) const { return whole_.cell(0, figure); }

  // Adds result_id, which is the cells', result_ids and warnings.
  void add_receipts(json::Object& reply) const;

 private:
  // A row or a column, whose `count` dimensions are in a result from the column `first` on.
  struct Line {
    Line(const warehouse::ResultTable& table, std::size_t row, std::size_t first,
         std::size_t count);

    std::string key;
    json::Object values;
  };

  void withhold_totals();

  std::size_t row_dimensions_;
  std::size_t column_dimensions_;
  warehouse::ResultTable whole_;
  warehouse::ResultTable by_row_;
  warehouse::ResultTable by_column_;
  warehouse::ResultTable cells_;
  std::vector<Line> rows_;
  std::vector<Line> columns_;
  std::vector<std::string> column_labels_;
  std::map<std::string, std::size_t> positions_;
};

}  // namespace assay::snapshots
