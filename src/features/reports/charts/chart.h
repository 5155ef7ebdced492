#pragma once

#include "features/reports/table.h"

namespace assay::reports {

// A level line across a chart.
struct Target {
  double value = 0;
  std::string field;  // A column that has the value, in its place.
  std::string label;
  bool is_right = false;
};

// How a stored result is drawn.
struct Chart {
  // The chart as the store keeps it.
  std::string encode() const;
  static Chart decode(std::string_view encoded);

  std::string id;
  std::int64_t created_at = 0;
  std::string result_id;
  std::string type;
  std::string x_field;
  std::string y_field;  // Several, with commas, for a line, area or bar chart.
  std::string series_field;
  std::string change_field;
  std::string title;
  bool is_governed = false;  // Whether the result comes from governed metrics.
  std::string stack;         // For bars: "sum", "percent" or empty.
  std::string line_field;    // The columns that are lines over the bars, with commas.
  std::string y2_field;      // The columns of the right axis, with commas.
  std::string y_format;
  std::string y2_format;
  std::vector<std::string> totals;  // The rows of a waterfall that are levels, and not steps.
  std::vector<Target> targets;
  std::optional<bool> value_labels;
};

struct Drawing {
  json::Object option;                // For ECharts: the data, and no styling.
  std::vector<std::string> notices;   // What the picture leaves out.
  std::vector<std::size_t> measures;  // The columns whose values it shows.
  std::string number_format;          // Of the value of a numberDisplay.
  std::optional<std::size_t> change_column;
};

// The standard spelling of a chart type. Throws INVALID_ARGUMENT with the choices.
std::string chart_type_named(std::string_view name);

// Draws a chart, and never adds up or drops a value in silence. Throws INVALID_ARGUMENT or
// NOT_FOUND.
Drawing draw(const Chart& chart, const ResultTable& table);

}  // namespace assay::reports
