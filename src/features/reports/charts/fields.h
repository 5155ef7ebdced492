#pragma once

#include "features/reports/charts/chart.h"

// What the kinds of chart share.
namespace assay::reports {

Error unfit(const Chart& chart, const std::string& need, std::string hint);

// The column that `name` names, or without a name the one at `fallback`.
std::size_t field(const Chart& chart, const ResultTable& table, const std::string& name,
                  std::size_t fallback);
// As field(), but the column must hold numbers.
std::size_t number_field(const Chart& chart, const ResultTable& table, const std::string& name,
                         std::size_t fallback);

// The column x_field, else the first column that is not y_field.
std::size_t x_column(const Chart& chart, const ResultTable& table);
// The named column, else the only one of numbers that is not `used`.
std::size_t value_column(const Chart& chart, const ResultTable& table, const std::string& name,
                         std::string_view argument, std::initializer_list<std::size_t> used);
// A cell as a chart plots it. Null for a gap.
json::Value plotted(const ResultTable& table, std::size_t row, std::size_t column);
std::string label_of(const ResultTable& table, std::size_t row, std::size_t column);
// A time's wall clock, as milliseconds since 1970. Nothing for NULL.
std::optional<std::int64_t> milliseconds_of(const json::Value& cell);

// Milliseconds by which a time's wall clock is ahead of UTC.
std::int64_t offset_of(const json::Value& cell);

// The values of a column, each once: labels as they come, and numbers and times in their order.
struct Categories {
  Categories(const ResultTable& table, std::size_t column);

  json::Array labels;
  std::vector<std::size_t> first_rows;   // The first row of each label.
  std::vector<std::size_t> position_of;  // The position of each row's label.
};

// The columns that the chart's targets name.
std::vector<std::size_t> target_columns(const Chart& chart, const ResultTable& table);

// Throws if the result was cut. `what` adds up its rows, and is such as "a stack".
void require_whole(const ResultTable& table, std::string_view what);

// Throws, because two rows would be drawn at `place`.
[[noreturn]] void refuse_repeat(const Chart& chart, const std::string& place);

Drawing draw_series(const Chart& chart, const ResultTable& table);
Drawing draw_waterfall(const Chart& chart, const ResultTable& table);

}  // namespace assay::reports
