#pragma once

#include "features/reports/table.h"

namespace assay::reports {

// The words of a column's name in lower case: "netSales_2024" has net, sales and 2024. A cube's
// name before a dot or "__" is left out.
std::vector<std::string> words_of_column(std::string_view name);

// Whether such words name an id, as "invoice_no" does.
bool names_id(const std::vector<std::string>& words);
// Whether they name a period: "fiscal_year" does, and "sales_last_year" does not.
bool names_period(const std::vector<std::string>& words);

// Whether a column's numbers name something, as years and ids do, and measure nothing.
bool holds_keys(const ResultTable& table, std::size_t column);
// Whether a column holds dates or periods, in any type.
bool holds_periods(const ResultTable& table, std::size_t column);

}  // namespace assay::reports
