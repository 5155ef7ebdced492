#include "features/reports/charts/chart.h"

#include <fmt/core.h>

#include <cmath>
#include <set>

#include "base/json_record.h"
#include "base/text.h"
#include "features/reports/charts/fields.h"
#include "features/reports/charts/targets.h"
#include "features/reports/charts/titles.h"
#include "query/warehouse/grouping.h"

namespace assay::reports {
namespace {

// A drawing of one series, whose values are those of `column`.
Drawing one_series(const Chart& chart, const ResultTable& table, std::size_t column,
                   json::Object series, json::Object more = {}) {
  more["series"] = json::Array{measured(std::move(series), table, column, chart.y_format)};
  return {.option = std::move(more), .measures = {column}};
}

// The least and the greatest of the values seen.
struct Range {
  void add(const json::Value& value) {
    if (!value.is_number()) return;
    least = std::min(least, value.to_number<double>());
    most = std::max(most, value.to_number<double>());
  }
  json::Object visual_map() const {
    return {{"min", least > most ? 0 : least}, {"max", least > most ? 0 : most}};
  }

  double least = HUGE_VAL;
  double most = -HUGE_VAL;
};

json::Value size_at(const Chart& chart, const ResultTable& table, std::size_t row,
                    std::size_t column) {
  json::Value size = plotted(table, row, column);
  if (size.is_number() && size.to_number<double>() < 0)
    throw unfit(chart, "cannot show a negative " + table.name(column), "Use a bar chart.");
  return size;
}

Drawing draw_shares(const Chart& chart, const ResultTable& table) {
  warehouse::require_every_group(table.receipt(), "the shares of a " + chart.type);
  const std::size_t name = x_column(chart, table);
  const std::size_t value =
      name == 0 && table.width() > 1 && table.kind(1) == ResultTable::Kind::kNumber
          ? number_field(chart, table, chart.y_field, 1)
          : value_column(chart, table, chart.y_field, "y_field", {name});
  std::set<std::string> seen;
  json::Array data;
  for (std::size_t row = 0; row < table.size(); ++row) {
    if (!seen.insert(label_of(table, row, name)).second)
      refuse_repeat(chart, label_of(table, row, name));
    if (const json::Value size = size_at(chart, table, row, value); !size.is_null())
      data.push_back(json::Object{{"name", label_of(table, row, name)}, {"value", size}});
  }
  const bool has_gaps = data.size() < table.size();
  Drawing drawing =
      one_series(chart, table, value, {{"type", chart.type}, {"data", std::move(data)}});
  if (has_gaps)
    drawing.notices.push_back("Rows without a value for " + table.name(value) + " are not drawn.");
  return drawing;
}

Drawing draw_scatter(const Chart& chart, const ResultTable& table) {
  const std::size_t x = x_column(chart, table);
  const std::size_t y = number_field(chart, table, chart.y_field, x == 1 ? 0 : 1);
  const auto groups =
      trim(chart.series_field).empty()
          ? std::nullopt
          : std::optional(Categories(table, table.column(trim(chart.series_field))));
  if (groups && groups->labels.size() > 50)
    throw unfit(chart, "has at most 50 series", "Leave series_field out, or group its values.");
  const ResultTable::Kind kind = table.kind(x);
  json::Array series;
  for (const json::Value& name :
       groups ? groups->labels : json::Array{json::Value(title_of(table, y))})
    series.push_back(json::Object{{"type", "scatter"}, {"name", name}, {"data", json::Array()}});
  Drawing drawing{.measures = {x, y}};
  for (std::size_t row = 0; row < table.size(); ++row) {
    const auto time = milliseconds_of(table.cell(row, x));
    json::Array point = {kind == ResultTable::Kind::kLabel    ? json::Value(label_of(table, row, x))
                         : kind == ResultTable::Kind::kNumber ? plotted(table, row, x)
                         : time                               ? json::Value(*time)
                                                              : nullptr,
                         plotted(table, row, y)};
    if (point[0].is_null() || point[1].is_null()) {
      drawing.notices = {"Rows that lack one of the two values are not drawn."};
    } else {
      series[groups ? groups->position_of[row] : 0].at("data").as_array().emplace_back(
          std::move(point));
    }
  }
  json::Object x_axis = measured(
      {{"type", std::array{"category", "value", "time"}.at(static_cast<std::size_t>(kind))}}, table,
      x, "");
  if (kind == ResultTable::Kind::kLabel) x_axis["data"] = Categories(table, x).labels;
  drawing.option = {{"xAxis", std::move(x_axis)},
                    {"yAxis", measured({{"type", "value"}}, table, y, chart.y_format)},
                    {"series", std::move(series)}};
  if (groups) drawing.option["legend"] = titled({}, table, table.column(trim(chart.series_field)));
  return drawing;
}

Drawing draw_heatmap(const Chart& chart, const ResultTable& table) {
  const std::size_t x = x_column(chart, table);
  const std::size_t y = field(chart, table, chart.y_field, x == 1 ? 0 : 1);
  std::size_t spare = 0;
  while (spare == x || spare == y) ++spare;
  const std::size_t value = number_field(chart, table, chart.series_field, spare);
  const Categories across(table, x);
  const Categories up(table, y);
  std::set<std::pair<std::size_t, std::size_t>> seen;
  json::Array data;
  Range range;
  for (std::size_t row = 0; row < table.size(); ++row) {
    if (!seen.emplace(across.position_of[row], up.position_of[row]).second)
      refuse_repeat(chart, label_of(table, row, x) + ", " + label_of(table, row, y));
    const json::Value own = plotted(table, row, value);
    range.add(own);
    if (!own.is_null())
      data.emplace_back(json::Array{across.position_of[row], up.position_of[row], own});
  }
  const auto axis = [&](std::size_t column, const Categories& own) {
    return titled({{"type", "category"}, {"data", own.labels}}, table, column);
  };
  return one_series(
      chart, table, value, {{"type", "heatmap"}, {"data", std::move(data)}},
      {{"xAxis", axis(x, across)}, {"yAxis", axis(y, up)}, {"visualMap", range.visual_map()}});
}

Drawing draw_calendar(const Chart& chart, const ResultTable& table) {
  const std::size_t x = x_column(chart, table);
  const std::size_t y = number_field(chart, table, chart.y_field, x == 1 ? 0 : 1);
  std::map<std::string, json::Value> days;
  Range range;
  for (std::size_t row = 0; row < table.size(); ++row) {
    if (!milliseconds_of(table.cell(row, x)))
      throw unfit(chart, "needs a date in each row of " + table.name(x),
                  "Name a column of dates in x_field.");
    const auto [day, is_new] =
        days.try_emplace(label_of(table, row, x).substr(0, 10), plotted(table, row, y));
    if (!is_new) refuse_repeat(chart, day->first);
    range.add(day->second);
  }
  constexpr std::int64_t kLongest = std::int64_t{3660} * 86'400'000;
  if (*milliseconds_of(json::Value(days.rbegin()->first)) -
          *milliseconds_of(json::Value(days.begin()->first)) >
      kLongest)
    throw unfit(chart, "spans at most ten years", "Filter the dates, or use a line chart.");
  json::Array data;
  for (const auto& [day, value] : days) {
    if (!value.is_null()) data.emplace_back(json::Array{json::Value(day), value});
  }
  const json::Array span = {json::Value(days.begin()->first), json::Value(days.rbegin()->first)};
  return one_series(
      chart, table, y,
      {{"type", "heatmap"}, {"coordinateSystem", "calendar"}, {"data", std::move(data)}},
      {{"calendar", json::Object{{"range", span}}}, {"visualMap", range.visual_map()}});
}

Drawing draw_gauge(const Chart& chart, const ResultTable& table) {
  const std::size_t column = value_column(chart, table, chart.y_field, "y_field", {});
  const json::Value value = plotted(table, 0, column);
  if (value.is_null())
    throw unfit(chart, "needs a value in its first row", "Check the query's filters.");
  const double size = std::abs(value.to_number<double>());
  const double end = size <= 1 ? 1 : std::max(100.0, std::pow(10.0, std::ceil(std::log10(size))));
  const bool is_negative = value.to_number<double>() < 0;
  Drawing drawing = one_series(
      chart, table, column,
      {{"type", "gauge"},
       {"min", is_negative ? -end : 0},
       {"max", end},
       {"data", json::Array{json::Object{{"name", title_of(table, column)}, {"value", value}}}}});
  if (table.size() > 1)
    drawing.notices.push_back(fmt::format("This is the first of {} rows.", table.size()));
  return drawing;
}

Drawing draw_number(const Chart& chart, const ResultTable& table) {
  if (table.size() != 1 || !trim(chart.series_field).empty())
    throw unfit(
        chart,
        fmt::format("takes one row and no series_field, and this result has {} rows", table.size()),
        "Aggregate the query to one row.");
  Drawing drawing;
  if (!trim(chart.change_field).empty())
    drawing.change_column = number_field(chart, table, chart.change_field, 0);
  const std::size_t column = value_column(chart, table, chart.y_field, "y_field",
                                          {drawing.change_column.value_or(SIZE_MAX)});
  drawing.measures = {column};
  drawing.number_format = cell_format(table, column, chart.y_format);
  drawing.option = {{"type", "numberDisplay"},
                    {"title", chart.title},
                    {"value", table.cell(0, column)},
                    {"format", "number"}};
  if (!drawing.change_column) return drawing;
  const auto change = table.number(0, *drawing.change_column);
  const char* direction = !change || change->digits.empty() ? "flat"
                          : change->negative                ? "down"
                                                            : "up";
  drawing.option["change"] = json::Object{{"value", table.cell(0, *drawing.change_column)},
                                          {"direction", direction},
                                          {"format", "number"}};
  return drawing;
}

using Links = std::set<std::pair<std::string, std::string>>;

// Takes away the nodes that nothing flows into, until none is left or all are in cycles.
bool has_cycle(const Links& links) {
  std::map<std::string, std::size_t> inflows;
  for (const auto& [source, target] : links) {
    inflows.try_emplace(source);
    ++inflows[target];
  }
  std::vector<std::string> free;
  for (const auto& [node, count] : inflows) {
    if (count == 0) free.push_back(node);
  }
  for (std::size_t at = 0; at < free.size(); ++at) {
    const std::string node = free[at];
    for (auto link = links.lower_bound({node, ""}); link != links.end() && link->first == node;
         ++link) {
      if (--inflows[link->second] == 0) free.push_back(link->second);
    }
  }
  return free.size() < inflows.size();
}

Drawing draw_links(const Chart& chart, const ResultTable& table) {
  const std::size_t from = x_column(chart, table);
  const std::size_t to = field(chart, table, chart.y_field, from == 1 ? 0 : 1);
  std::optional<std::size_t> weight;
  for (std::size_t at = table.width(); at-- > 0;) {
    if (at != from && at != to && table.kind(at) == ResultTable::Kind::kNumber) weight = at;
  }
  if (weight || !trim(chart.series_field).empty())
    weight = value_column(chart, table, chart.series_field, "series_field", {from, to});
  Links seen;
  std::set<std::string> names;
  json::Array nodes;
  json::Array links;
  for (std::size_t row = 0; row < table.size(); ++row) {
    const std::pair ends(label_of(table, row, from), label_of(table, row, to));
    if (!seen.insert(ends).second) refuse_repeat(chart, ends.first + " to " + ends.second);
    for (const std::string& name : {ends.first, ends.second}) {
      if (names.insert(name).second) nodes.push_back(json::Object{{"name", name}});
    }
    const json::Value size = weight ? size_at(chart, table, row, *weight) : 1;
    if (size.is_null())
      throw unfit(chart, "needs a weight in each row", "Filter out the rows that have none.");
    links.push_back(json::Object{{"source", ends.first}, {"target", ends.second}, {"value", size}});
  }
  if (chart.type == "sankey" && has_cycle(seen))
    throw unfit(chart, "cannot show a flow that leads back to where it was",
                "Use a graph chart, or give the two sides different names.");
  json::Object series = {{"type", chart.type},
                         {"name", "links"},
                         {"data", std::move(nodes)},
                         {"links", std::move(links)}};
  if (weight) return one_series(chart, table, *weight, std::move(series));
  return {.option = {{"series", json::Array{std::move(series)}}}};
}

struct Kind {
  std::string_view name;
  Drawing (*draw)(const Chart&, const ResultTable&);
};

constexpr auto kKinds = std::to_array<Kind>({{"line", draw_series},
                                             {"area", draw_series},
                                             {"bar", draw_series},
                                             {"waterfall", draw_waterfall},
                                             {"pie", draw_shares},
                                             {"treemap", draw_shares},
                                             {"funnel", draw_shares},
                                             {"scatter", draw_scatter},
                                             {"heatmap", draw_heatmap},
                                             {"calendar", draw_calendar},
                                             {"gauge", draw_gauge},
                                             {"sankey", draw_links},
                                             {"graph", draw_links},
                                             {"numberDisplay", draw_number}});

// An option that a chart would ignore is refused, since its author would not get what they asked.
void check_options(const Chart& chart) {
  const auto only_for = [&](bool is_set, const char* option,
                            const std::vector<std::string>& types) {
    if (is_set && !contains(types, chart.type))
      throw unfit(chart, fmt::format("takes no {}", option),
                  "It is for the chart_type " + join(types, ", ") + ".");
  };
  only_for(!chart.stack.empty(), "stack", {"bar"});
  only_for(!chart.line_field.empty(), "line_field", {"bar", "area"});
  only_for(!chart.y2_field.empty(), "y2_field", {"line", "area", "bar"});
  only_for(!chart.y2_format.empty(), "y2_format", {"line", "area", "bar"});
  only_for(!chart.totals.empty(), "totals", {"waterfall"});
  only_for(!chart.targets.empty(), "targets", {"line", "area", "bar", "waterfall", "scatter"});
  only_for(chart.value_labels.has_value(), "value_labels",
           {"line", "area", "bar", "waterfall", "pie"});
  if (chart.type == "waterfall" && !trim(chart.series_field).empty())
    throw unfit(chart, "takes no series_field", "Give it one row for each step.");
  if (!is_one_of(chart.stack, {"", "sum", "percent"}))
    throw Error(ErrorCode::kInvalidArgument, "There is no stack " + abbreviate(chart.stack) + ".",
                "Give sum for stacked bars, or percent for shares of 100%.");
}

}  // namespace

// Users' stores hold this shape: add to it, and never rename.
std::string Chart::encode() const {
  return json::write(
      json::Object{{"result_id", result_id},
                   {"type", type},
                   {"x_field", x_field},
                   {"y_field", y_field},
                   {"series_field", series_field},
                   {"change_field", change_field},
                   {"title", title},
                   {"is_governed", is_governed},
                   {"stack", stack},
                   {"line_field", line_field},
                   {"y2_field", y2_field},
                   {"y_format", y_format},
                   {"y2_format", y2_format},
                   {"totals", json::strings(totals)},
                   {"targets", write_targets(targets)},
                   {"value_labels", value_labels ? json::Value(*value_labels) : nullptr}});
}

Chart Chart::decode(std::string_view encoded) {
  const json::Record stored = json::Record::parse(encoded);
  const std::span<const json::Value> lines = stored.list("targets");
  return {.result_id = stored.text("result_id"),
          .type = stored.text("type"),
          .x_field = stored.text("x_field"),
          .y_field = stored.text("y_field"),
          .series_field = stored.text("series_field"),
          .change_field = stored.text("change_field"),
          .title = stored.text("title"),
          .is_governed = stored.truth("is_governed"),
          .stack = stored.text("stack"),
          .line_field = stored.text("line_field"),
          .y2_field = stored.text("y2_field"),
          .y_format = stored.text("y_format"),
          .y2_format = stored.text("y2_format"),
          .totals = stored.texts("totals"),
          .targets = read_targets(json::Array(lines.begin(), lines.end())),
          .value_labels = stored["value_labels"].is_null()
                              ? std::nullopt
                              : std::optional(stored.truth("value_labels"))};
}

std::string chart_type_named(std::string_view name) {
  std::vector<std::string> names;
  for (const Kind& kind : kKinds) {
    if (equals_ignoring_case(replace_all(trim(name), "_", ""), names.emplace_back(kind.name)))
      return names.back();
  }
  throw Error(ErrorCode::kInvalidArgument, "There is no chart_type " + abbreviate(name) + ".",
              "Choose from " + join(names, ", ") + ".");
}

Drawing draw(const Chart& chart, const ResultTable& table) {
  if (table.size() == 0)
    throw Error(ErrorCode::kInvalidArgument, "The result has no rows to draw.",
                "Check the query's filters.");
  for (const std::string* name : {&chart.x_field, &chart.series_field, &chart.change_field}) {
    if (!trim(*name).empty()) table.column(trim(*name));
  }
  check_options(chart);
  Drawing drawing = std::ranges::find(kKinds, chart.type, &Kind::name)->draw(chart, table);
  add_targets(chart, table, drawing.option);
  if (chart.value_labels) drawing.option["value_labels"] = *chart.value_labels;
  if (warehouse::withholds_groups(table.receipt()))
    drawing.notices.insert(drawing.notices.begin(),
                           "Small groups are withheld, and are not drawn.");
  if (table.receipt().truncated)
    drawing.notices.insert(
        drawing.notices.begin(),
        fmt::format("Truncated: the result was cut, and this shows only its first {} rows.",
                    table.size()));
  return drawing;
}

}  // namespace assay::reports
