#include <fmt/core.h>

#include <cmath>

#include "base/text.h"
#include "features/reports/charts/fields.h"

namespace assay::reports {
namespace {

constexpr std::size_t kMaxSeries = 50;
constexpr std::size_t kMaxPoints = 200'000;

struct Series {
  std::string name;
  std::size_t column = 0;
  std::vector<std::optional<std::size_t>> rows;  // For each place on the x axis.
};

std::vector<std::size_t> y_columns(const Chart& chart, const ResultTable& table, std::size_t x,
                                   std::optional<std::size_t> by) {
  std::vector<std::size_t> columns;
  const bool is_one_name =
      std::ranges::count(table.receipt().columns, chart.y_field, &engine::Column::name) > 0;
  for (const std::string& name :
       is_one_name ? std::vector{chart.y_field} : split(chart.y_field, ',')) {
    if (!trim(name).empty()) columns.push_back(number_field(chart, table, name, 0));
  }
  if (!columns.empty()) return columns;
  std::vector<std::string> names;
  for (std::size_t at = 0; at < table.width(); ++at) {
    if (at == x || at == by || table.kind(at) != ResultTable::Kind::kNumber) continue;
    columns.push_back(at);
    names.push_back(table.name(at));
  }
  if (columns.size() > 1)
    throw unfit(
        chart, "would leave some columns of numbers out",
        "Name those to draw in y_field, with commas: " + abbreviate(join(names, ", "), 1000) + ".");
  return columns.empty() ? std::vector{number_field(chart, table, "", 1)} : columns;
}

std::vector<Series> align(const Chart& chart, const ResultTable& table, std::size_t x,
                          const Categories& places) {
  const auto by = trim(chart.series_field).empty()
                      ? std::nullopt
                      : std::optional(table.column(trim(chart.series_field)));
  const std::vector<std::size_t> columns = y_columns(chart, table, x, by);
  const std::optional<Categories> groups =
      by ? std::optional(Categories(table, *by)) : std::nullopt;
  const std::size_t group_count = groups ? groups->labels.size() : 1;
  if (group_count * columns.size() > kMaxSeries ||
      group_count * columns.size() * places.labels.size() > kMaxPoints) {
    throw Error(ErrorCode::kTooLarge,
                fmt::format("A chart has at most {} series and {} points.", kMaxSeries, kMaxPoints),
                "Keep the largest groups, and put the rest into one.");
  }
  std::vector<Series> all;
  for (const std::size_t column : columns) {
    const std::size_t first = all.size();
    for (std::size_t group = 0; group < group_count; ++group) {
      const std::string label = groups ? std::string(json::text_of(groups->labels[group])) : "";
      all.push_back({!groups               ? table.name(column)
                     : columns.size() == 1 ? label
                                           : label + ": " + table.name(column),
                     column});
      all.back().rows.resize(places.labels.size());
    }
    for (std::size_t row = 0; row < table.size(); ++row) {
      auto& place =
          all[first + (groups ? groups->position_of[row] : 0)].rows[places.position_of[row]];
      if (place) refuse_repeat(chart, label_of(table, row, x));
      place = row;
    }
  }
  return all;
}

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
    json::Value y = series.rows[at] ? plotted(table, *series.rows[at], series.column) : nullptr;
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

bool has_negative(const ResultTable& table, const Series& series) {
  return std::ranges::any_of(series.rows, [&](std::optional<std::size_t> row) {
    const json::Value value = row ? plotted(table, *row, series.column) : nullptr;
    return value.is_number() && value.to_number<double>() < 0;
  });
}

double greatest(const ResultTable& table, std::size_t column) {
  double most = 0;
  for (std::size_t row = 0; row < table.size(); ++row) {
    if (const json::Value value = plotted(table, row, column); value.is_number())
      most = std::max(most, std::abs(value.to_number<double>()));
  }
  return most;
}

}  // namespace

Drawing draw_series(const Chart& chart, const ResultTable& table) {
  const std::size_t x = x_column(chart, table);
  const Categories places(table, x);
  const std::vector<Series> all = align(chart, table, x, places);
  const bool is_time = table.kind(x) == ResultTable::Kind::kTime;
  const bool is_scale =
      is_time || (table.kind(x) == ResultTable::Kind::kNumber && chart.type != "bar");
  Drawing drawing;
  const std::vector<json::Value> xs =
      is_scale ? positions(table, x, places, drawing.notices) : std::vector<json::Value>();
  const bool has_steps =
      chart.type != "bar" && (is_time || std::ranges::all_of(xs, &json::Value::is_int64));
  json::Object x_axis = {{"type", is_time    ? "time"
                                  : is_scale ? "value"
                                             : "category"},
                         {"name", table.name(x)}};
  if (!is_scale) x_axis["data"] = places.labels;

  const std::size_t main_column = all.front().column;
  const double main_size = greatest(table, main_column);
  // Two axes may put zero at different heights, and bars would then hang in the air.
  const bool may_part = chart.type != "bar" || std::ranges::none_of(all, [&](const Series& each) {
                          return has_negative(table, each);
                        });
  std::array<std::vector<std::string>, 2> axis_names;
  json::Array series;
  for (const Series& each : all) {
    // A column of another order of size would lie flat, or flatten the first.
    const double size = each.column == main_column ? main_size : greatest(table, each.column);
    const std::size_t axis = may_part && (size > main_size * 10 || size * 10 < main_size) ? 1 : 0;
    if (!contains(axis_names.at(axis), table.name(each.column)))
      axis_names.at(axis).push_back(table.name(each.column));
    json::Object own = {
        {"type", chart.type == "bar" ? "bar" : "line"},
        {"name", each.name},
        {"data", points_of(table, each, xs, has_steps ? regular_step(xs) : std::nullopt)}};
    if (chart.type == "area") own["areaStyle"] = json::Object();
    if (axis == 1) own["yAxisIndex"] = 1;
    series.push_back(std::move(own));
  }
  const auto y_axis = [&](std::size_t at) {
    return json::Object{{"type", "value"}, {"name", join(axis_names.at(at), ", ")}};
  };
  drawing.option = {{"xAxis", std::move(x_axis)}, {"series", std::move(series)}};
  drawing.option["yAxis"] =
      axis_names[1].empty() ? json::Value(y_axis(0)) : json::Array{y_axis(0), y_axis(1)};
  return drawing;
}

}  // namespace assay::reports
