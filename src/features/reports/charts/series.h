#pragma once

#include "features/reports/charts/fields.h"

// The series of a line, area or bar chart.
namespace assay::reports {

struct Series {
  std::size_t column = 0;
  std::optional<std::string> group;              // Its value of series_field.
  std::vector<std::optional<std::size_t>> rows;  // For each place on the x axis.
  bool is_line = false;  // A line beside the chart's own series, which is never stacked.
  bool is_right = false;

  // Null for a gap.
  json::Value at(const ResultTable& table, std::size_t place) const {
    return rows[place] ? plotted(table, *rows[place], column) : nullptr;
  }
};

// The chart's own series and then its lines, each on its axis.
std::vector<Series> series_of(const Chart& chart, const ResultTable& table, std::size_t x,
                              const Categories& places);

// The total at each place of a stack. Empty for another chart, and where totals would mean nothing.
// Throws for what a stack would misrepresent.
std::vector<double> stack_totals(const Chart& chart, const ResultTable& table,
                                 const std::vector<Series>& all, std::vector<std::string>& notices);

}  // namespace assay::reports
