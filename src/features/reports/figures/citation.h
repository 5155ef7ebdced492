#pragma once

#include "features/reports/directive.h"
#include "features/reports/table.h"

namespace assay::reports {

struct CellPlace {
  const ResultTable* table = nullptr;
  std::size_t row = 0;
  std::size_t column = 0;
};

// The rows that a directive's options choose: all, if it has none. Throws when they choose no row.
std::vector<std::size_t> choose_rows(const Directive& value, const ResultTable& table);
// The one row that a value directive's options choose. Throws when there is none, or more than one.
std::size_t choose_row(const Directive& value, const ResultTable& table);
// The one cell that a value directive names. Throws when there is none, or more than one.
CellPlace find_cell(const Directive& value, Tables& tables);

// The cell's text on a page. A number is written in `format`.
std::string show_cell(const CellPlace& place, std::string_view format = {});

}  // namespace assay::reports
