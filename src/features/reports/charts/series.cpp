#include "features/reports/charts/series.h"

#include <fmt/core.h>

#include <cmath>

#include "base/text.h"
#include "features/reports/charts/titles.h"

namespace assay::reports {
namespace {

constexpr std::size_t kMaxSeries = 50;
constexpr std::size_t kMaxPoints = 200'000;

using Columns = std::vector<std::size_t>;

// The columns of numbers that `list` names, with commas between them.
Columns listed_columns(const Chart& chart, const ResultTable& table, const std::string& list) {
  Columns columns;
  const bool is_one_name =
      std::ranges::count(table.receipt().columns, list, &engine::Column::name) > 0;
  for (const std::string& name : is_one_name ? std::vector{list} : split(list, ',')) {
    if (!trim(name).empty()) columns.push_back(number_field(chart, table, name, 0));
  }
  return columns;
}

// The only column of numbers that has no other use.
std::size_t spare_column(const Chart& chart, const ResultTable& table, Columns used) {
  std::ranges::copy(target_columns(chart, table), std::back_inserter(used));
  Columns columns;
  std::vector<std::string> names;
  for (std::size_t at = 0; at < table.width(); ++at) {
    if (contains(used, at) || table.kind(at) != ResultTable::Kind::kNumber) continue;
    columns.push_back(at);
    names.push_back(table.name(at));
  }
  if (columns.size() > 1)
    throw unfit(
        chart, "would leave some columns of numbers out",
        "Name those to draw in y_field, with commas: " + abbreviate(join(names, ", "), 1000) + ".");
  return columns.empty() ? number_field(chart, table, "", 1) : columns.front();
}

// A series of the column for each group, or one without groups.
void add_grouped(const Chart& chart, const ResultTable& table, std::size_t column,
                 const Categories& places, const std::optional<Categories>& groups,
                 std::vector<Series>& all) {
  const std::size_t first = all.size();
  for (std::size_t group = 0; group < (groups ? groups->labels.size() : 1); ++group) {
    Series& series = all.emplace_back(Series{column});
    if (groups) series.group = json::text_of(groups->labels[group]);
    series.rows.resize(places.labels.size());
  }
  for (std::size_t row = 0; row < table.size(); ++row) {
    const std::size_t at = places.position_of[row];
    auto& place = all[first + (groups ? groups->position_of[row] : 0)].rows[at];
    if (place) refuse_repeat(chart, std::string(json::text_of(places.labels[at])));
    place = row;
  }
}

// A line is not split into groups, so the rows of one place must agree on its value.
Series line_of(const Chart& chart, const ResultTable& table, std::size_t column,
               const Categories& places) {
  Series line{.column = column, .is_line = true};
  line.rows.resize(places.labels.size());
  for (std::size_t row = 0; row < table.size(); ++row) {
    const std::size_t at = places.position_of[row];
    const json::Value value = plotted(table, row, column);
    if (value.is_null()) continue;
    if (line.rows[at] && line.at(table, at) != value)
      throw unfit(chart,
                  fmt::format("draws {} as one line, and it has several values at {}",
                              table.name(column), abbreviate(json::text_of(places.labels[at]))),
                  "Give each row of a place the same value, as sum(...) OVER (PARTITION BY ...) "
                  "does.");
    line.rows[at] = row;
  }
  return line;
}

// The least and the greatest of zero and the series' values.
std::pair<double, double> reach_of(const ResultTable& table, const Series& series) {
  double least = 0;
  double most = 0;
  for (std::size_t place = 0; place < series.rows.size(); ++place) {
    const json::Value value = series.at(table, place);
    if (value.is_null()) continue;
    least = std::min(least, value.to_number<double>());
    most = std::max(most, value.to_number<double>());
  }
  return {least, most};
}

// A column in another unit than the first goes to the right axis. So does one of another order of
// size, which would lie flat or flatten the first, unless both are known to have one unit.
void choose_axes(const Chart& chart, const ResultTable& table, std::vector<Series>& all) {
  const std::size_t first = all.front().column;
  const auto is_stacked = [&](const Series& each) { return !chart.stack.empty() && !each.is_line; };
  std::map<std::size_t, double> sizes;
  bool has_negative = false;
  for (const Series& each : all) {
    const auto [least, most] = reach_of(table, each);
    double& size = sizes[is_stacked(each) ? first : each.column];
    size = is_stacked(each) ? size + std::max(-least, most) : std::max({size, -least, most});
    has_negative = has_negative || least < 0;
  }
  for (Series& each : all) {
    if (is_stacked(each)) continue;
    const double size = sizes[each.column];
    // Bars of both signs on two scales would read as if one outweighed the other.
    const bool may_part = chart.type != "bar" || each.is_line || !has_negative;
    const bool is_apart = may_part && (size > sizes[first] * 10 || size * 10 < sizes[first]);
    const bool have_units =
        !format_of(table, first, "").empty() && !format_of(table, each.column, "").empty();
    each.is_right = have_units ? units_differ(table, first, each.column) : is_apart;
  }
}

void place_on_axes(const Chart& chart, const ResultTable& table, const Columns& right,
                   std::vector<Series>& all) {
  if (right.empty()) choose_axes(chart, table, all);
  for (Series& each : all) {
    if (contains(right, each.column) || (each.is_line && chart.stack == "percent"))
      each.is_right = true;
    if (each.is_right && !each.is_line && !chart.stack.empty())
      throw unfit(chart, "keeps a stack on one axis",
                  "Take " + table.name(each.column) + " out of y_field, and it becomes a line.");
  }
  if (std::ranges::all_of(all, &Series::is_right))
    throw unfit(chart, "needs a column for its left axis", "Name one in y_field alone.");
  if (!chart.y2_format.empty() && std::ranges::none_of(all, &Series::is_right))
    throw unfit(chart, "has a y2_format, and no right axis", "Name its column in y2_field.");
}

}  // namespace

std::vector<Series> series_of(const Chart& chart, const ResultTable& table, std::size_t x,
                              const Categories& places) {
  Columns lines = listed_columns(chart, table, chart.line_field);
  Columns own = listed_columns(chart, table, chart.y_field);
  const Columns right = listed_columns(chart, table, chart.y2_field);
  for (const std::size_t column : right) {
    if (!contains(own, column) && !contains(lines, column)) lines.push_back(column);
  }
  Columns used = lines;
  used.push_back(x);
  std::optional<Categories> groups;
  if (!trim(chart.series_field).empty())
    groups.emplace(table, used.emplace_back(table.column(trim(chart.series_field))));
  if (own.empty()) own = {spare_column(chart, table, used)};
  std::erase_if(own, [&](std::size_t column) { return contains(lines, column); });
  if (own.empty())
    throw unfit(chart, "needs a column besides those of line_field and y2_field",
                "Name it in y_field.");

  const std::size_t count = ((groups ? groups->labels.size() : 1) * own.size()) + lines.size();
  if (count > kMaxSeries || count * places.labels.size() > kMaxPoints) {
    throw Error(ErrorCode::kTooLarge,
                fmt::format("A chart has at most {} series and {} points.", kMaxSeries, kMaxPoints),
                "Keep the largest groups, and put the rest into one.");
  }
  std::vector<Series> all;
  for (const std::size_t column : own) add_grouped(chart, table, column, places, groups, all);
  for (const std::size_t column : lines) all.push_back(line_of(chart, table, column, places));
  place_on_axes(chart, table, right, all);
  return all;
}

}  // namespace assay::reports
