#include <cmath>

#include "base/text.h"
#include "features/reports/charts/series.h"
#include "features/reports/charts/titles.h"

namespace assay::reports {
namespace {

// The usual step between times, if they keep to one. A longer step is then a gap.
std::optional<double> regular_step(const std::vector<json::Value>& xs) {
  std::vector<double> steps;
  for (std::size_t at = 1; at < xs.size() && !xs[at].is_null(); ++at)
    steps.push_back(xs[at].to_number<double>() - xs[at - 1].to_number<double>());
  if (steps.size() < 2) return std::nullopt;
  const double least = std::ranges::min(steps);
  // Months differ by up to a ninth.
  const auto usual =
      std::ranges::count_if(steps, [&](double step) { return step <= least * 1.12; });
  return least > 0 && usual * 2 >= std::ssize(steps) ? std::optional(least) : std::nullopt;
}

json::Array points_of(const ResultTable& table, const Series& series,
                      const std::vector<json::Value>& xs, std::optional<double> step) {
  json::Array points;
  for (std::size_t at = 0; at < series.rows.size(); ++at) {
    json::Value y = series.at(table, at);
    if (xs.empty()) {
      points.push_back(std::move(y));
    } else if (!xs[at].is_null()) {
      if (step && at > 0 &&
          xs[at].to_number<double>() - xs[at - 1].to_number<double>() > *step * 1.5)
        points.emplace_back(
            json::Array{xs[at - 1].to_number<std::int64_t>() + std::llround(*step), nullptr});
      points.emplace_back(json::Array{xs[at], std::move(y)});
    }
  }
  return points;
}

// Days are drawn by the wall clock. Hours keep to the first one's clock, or a change to summer time
// would open a gap, and the change back would put two in one place.
std::vector<json::Value> positions(const ResultTable& table, std::size_t x,
                                   const Categories& places, std::vector<std::string>& notices) {
  constexpr std::int64_t kDay = 86'400'000;
  const bool has_hours = std::ranges::any_of(places.first_rows, [&](std::size_t row) {
    return milliseconds_of(table.cell(row, x)).value_or(0) % kDay != 0;
  });
  const std::int64_t first_offset = offset_of(table.cell(places.first_rows.front(), x));
  bool is_shifted = false;
  std::vector<json::Value> xs;
  for (const std::size_t row : places.first_rows) {
    const auto time = milliseconds_of(table.cell(row, x));
    const std::int64_t shift = time && has_hours ? first_offset - offset_of(table.cell(row, x)) : 0;
    is_shifted = is_shifted || shift != 0;
    xs.push_back(table.kind(x) != ResultTable::Kind::kTime ? plotted(table, row, x)
                 : time                                    ? json::Value(*time + shift)
                                                           : nullptr);
  }
  if (is_shifted)
    notices.emplace_back(
        "The clocks change in this period. The axis keeps the time that they showed at its start.");
  if (contains(xs, json::Value()))
    notices.push_back("Rows without a value for " + table.name(x) + " are not drawn.");
  return xs;
}

// Each point as its share of the total at its place, with its own value as `amount`.
json::Array shares_of(json::Array points, const std::vector<double>& totals) {
  for (std::size_t at = 0; at < points.size(); ++at) {
    json::Value& y = points[at].is_array() ? points[at].as_array().back() : points[at];
    if (y.is_null()) continue;
    const json::Value amount = y;
    y = totals[at] == 0 ? json::Value() : json::Value(std::abs(y.to_number<double>() / totals[at]));
    points[at] = json::Object{{"value", points[at]}, {"amount", amount}};
  }
  return points;
}

std::vector<std::size_t> columns_of(const std::vector<Series>& all, auto is_wanted) {
  std::vector<std::size_t> columns;
  for (const Series& each : all) {
    if (is_wanted(each) && !contains(columns, each.column)) columns.push_back(each.column);
  }
  return columns;
}

json::Object share_format() {
  return {{"percent", "fraction"}};
}

// An axis has a format only if all its columns have the same.
json::Object value_axis(const Chart& chart, const ResultTable& table,
                        const std::vector<Series>& all, bool is_right) {
  const std::string& given = is_right ? chart.y2_format : chart.y_format;
  const std::vector<std::size_t> columns =
      columns_of(all, [&](const Series& each) { return each.is_right == is_right; });
  json::Object axis = measured({{"type", "value"}}, table, columns.front(), given);
  std::vector<std::string> titles;
  for (const std::size_t column : columns) {
    titles.push_back(title_of(table, column));
    if (json::member(axis, "format") != format_of(table, column, given)) axis.erase("format");
  }
  if (columns.size() > 1) axis.erase("field");
  axis["name"] = join(titles, ", ");
  if (chart.stack != "percent" || is_right) return axis;
  return {{"type", "value"},
          {"name", "Share of " + (titles.size() == 1 ? titles.front() : "the total")},
          {"max", 1},
          {"format", share_format()}};
}

// All of a series but its data.
json::Object outline_of(const Chart& chart, const ResultTable& table, const Series& series,
                        bool has_several_columns) {
  const bool is_bar = chart.type == "bar" && !series.is_line;
  json::Object own = measured({{"type", is_bar ? "bar" : "line"}}, table, series.column,
                              series.is_right ? chart.y2_format : chart.y_format);
  if (series.group) {
    own.erase("field");
    own["name"] =
        *series.group + (has_several_columns ? ": " + title_of(table, series.column) : "");
  }
  if (chart.type == "area" && !series.is_line) own["areaStyle"] = json::Object();
  if (series.is_right) own["yAxisIndex"] = 1;
  if (is_bar && !chart.stack.empty()) own["stack"] = chart.stack;
  if (is_bar && chart.stack == "percent") {
    json::Value amounts = std::exchange(own["format"], share_format());
    if (!amounts.is_null()) own["amount_format"] = std::move(amounts);
  }
  return own;
}

}  // namespace

Drawing draw_series(const Chart& chart, const ResultTable& table) {
  const std::size_t x = x_column(chart, table);
  const Categories places(table, x);
  const std::vector<Series> all = series_of(chart, table, x, places);
  const bool is_time = table.kind(x) == ResultTable::Kind::kTime;
  const bool is_scale =
      is_time || (table.kind(x) == ResultTable::Kind::kNumber && chart.type != "bar");
  Drawing drawing{.measures = columns_of(all, [](const Series&) { return true; })};
  const std::vector<double> totals = stack_totals(chart, table, all, drawing.notices);
  const std::vector<json::Value> xs =
      is_scale ? positions(table, x, places, drawing.notices) : std::vector<json::Value>();
  const std::optional<double> step =
      is_time || std::ranges::all_of(xs, &json::Value::is_int64) ? regular_step(xs) : std::nullopt;
  const char* scale = is_time ? "time" : "value";
  json::Object x_axis = measured({{"type", is_scale ? scale : "category"}}, table, x, "");
  if (!is_scale) x_axis["data"] = places.labels;

  const bool has_several_columns =
      columns_of(all, [](const Series& each) { return !each.is_line; }).size() > 1;
  json::Array series;
  for (const Series& each : all) {
    json::Object own = outline_of(chart, table, each, has_several_columns);
    const bool is_bar = own.at("type") == "bar";
    json::Array points = points_of(table, each, xs, is_bar ? std::nullopt : step);
    own["data"] = is_bar && chart.stack == "percent" ? shares_of(std::move(points), totals)
                                                     : std::move(points);
    series.push_back(std::move(own));
  }
  drawing.option = {{"xAxis", std::move(x_axis)},
                    {"yAxis", value_axis(chart, table, all, false)},
                    {"series", std::move(series)}};
  if (std::ranges::any_of(all, &Series::is_right))
    drawing.option["yAxis"] =
        json::Array{drawing.option["yAxis"], value_axis(chart, table, all, true)};
  if (chart.stack == "sum" && !totals.empty()) drawing.option["has_totals"] = true;
  if (all.front().group)
    drawing.option["legend"] = titled({}, table, table.column(trim(chart.series_field)));
  return drawing;
}

}  // namespace assay::reports
