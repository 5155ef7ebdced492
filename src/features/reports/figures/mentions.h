#pragma once

#include "features/reports/table.h"

namespace assay::reports {

// Which rows and columns a passage speaks of.
class Mentions {
 public:
  explicit Mentions(std::string_view passage);

  // Whether the passage names the row by a label, a date or an id outside the column `except`.
  bool names_row(const ResultTable& table, std::size_t row, std::size_t except) const;
  // Whether the passage names some row by a label or date that only this row has. A figure in the
  // passage is then not another row's.
  bool names_any_row(const ResultTable& table) const;
  // Whether, in some column of labels or dates, the passage names another row's value and not that
  // of `row`.
  bool names_rival(const ResultTable& table, std::size_t row) const;
  // Whether the passage sets one figure against another, whose row it then need not name.
  bool compares() const;
  // Whether the passage speaks of what the rows are: regions, days, or just rows.
  bool names_kind_of_row(const ResultTable& table) const;
  bool names_column(const ResultTable& table, std::size_t column) const;

 private:
  bool has(std::string_view phrase) const;
  bool names_cell(const ResultTable& table, std::size_t row, std::size_t column) const;
  bool names_date(std::string_view date, bool is_month) const;

  std::string words_;  // In lower case, with one space around each.
  mutable std::map<const ResultTable*, bool> names_any_;
  mutable std::map<std::pair<const ResultTable*, std::size_t>, bool> names_in_column_;
};

}  // namespace assay::reports
