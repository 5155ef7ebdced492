#include "features/grafana/compiler.h"

#include <fmt/core.h>

#include "base/text.h"

namespace assay::grafana {
namespace {

constexpr std::int64_t kColumns = 24;

json::Value number_in(const json::Value& value) {
  return value.is_string() ? json::Value(parse_number<double>(json::text_of(value)).value_or(0))
                           : value;
}

std::string type_of(const Panel& panel) {
  // Grafana's own heatmap needs time on one axis.
  if (panel.shape == "distribution_2d") return "table";
  if (panel.viz.starts_with("timeseries") || panel.viz.starts_with("barchart"))
    return panel.viz.substr(0, panel.viz.find('_'));
  return replace_all(panel.viz, "_", "-");
}

json::Object options_of(const Panel& panel) {
  const bool has_each_row = is_one_of(panel.shape, {"category_value", "share_of_total"});
  const json::Object reduce = {
      {"calcs", json::Array(1, "lastNotNull")}, {"fields", ""}, {"values", has_each_row}};
  const json::Object legend = {
      {"showLegend", panel.shape.ends_with("multi") || panel.viz == "piechart"},
      {"displayMode", "list"},
      {"placement", "bottom"}};
  if (panel.viz == "stat")
    return {{"reduceOptions", reduce},
            {"graphMode", "none"},
            {"colorMode", panel.given.list("thresholds").empty() ? "none" : "value"}};
  if (panel.role == "kpi")
    return {{"reduceOptions", reduce},
            {"orientation", panel.viz == "gauge" ? "auto" : "horizontal"}};
  if (panel.viz == "piechart")
    return {{"reduceOptions", reduce}, {"pieType", "donut"}, {"legend", legend}};
  if (panel.viz.starts_with("barchart"))
    return {{"orientation", panel.viz.substr(panel.viz.find('_') + 1)}, {"legend", legend}};
  if (type_of(panel) == "table") return {{"showHeader", true}};
  if (panel.viz == "heatmap") return {{"calculate", false}};
  return {{"legend", legend}, {"tooltip", json::Object{{"mode", "multi"}}}};
}

json::Object custom_of(const Panel& panel) {
  if (panel.shape == "distribution_2d")
    return {{"cellOptions", json::Object{{"type", "color-background"}}}};
  if (!panel.viz.starts_with("timeseries")) return {};
  const bool is_line = panel.viz.ends_with("line");
  const bool is_bars = panel.viz.ends_with("bar");
  return {{"drawStyle", is_bars ? "bars" : "line"},
          {"fillOpacity", is_line   ? 0
                          : is_bars ? 80
                                    : 25},
          {"stacking", json::Object{{"mode", panel.given.truth("stacked") ? "normal" : "none"},
                                    {"group", "A"}}}};
}

// The first step is the base, and has no value.
json::Array steps_of(const Panel& panel) {
  json::Array steps(1, json::Object{{"value", nullptr}, {"color", "green"}});
  for (const json::Value& each : panel.given.list("thresholds")) {
    json::Object step = {{"value", number_in(json::member(each, "value"))},
                         {"color", to_lower(trim(json::text_of(each.at("color"))))}};
    (step["value"].is_null() ? steps.front() : steps.emplace_back(nullptr)) = std::move(step);
  }
  std::stable_sort(steps.begin() + 1, steps.end(), [](const json::Value& a, const json::Value& b) {
    return a.at("value").to_number<double>() < b.at("value").to_number<double>();
  });
  return steps;
}

json::Object fields_of(const Panel& panel) {
  const json::Record& given = panel.given;
  const bool is_judged = panel.role == "kpi" || panel.shape == "category_state_over_time";
  json::Object defaults = {
      {"unit", panel.unit},
      {"color", json::Object{{"mode", panel.shape == "distribution_2d" ? "continuous-blues"
                                      : is_judged                      ? "thresholds"
                                                                       : "palette-classic"}}},
      {"thresholds", json::Object{{"mode", "absolute"}, {"steps", steps_of(panel)}}},
      {"custom", custom_of(panel)}};
  if (panel.viz.ends_with("gauge") && panel.unit.starts_with("percent"))
    defaults.insert({{"min", 0}, {"max", panel.unit == "percent" ? 100 : 1}});
  for (const char* key : {"decimals", "min", "max"}) {
    if (!given[key].is_null()) defaults[key] = number_in(given[key]);
  }
  json::Object states;
  for (const json::Value& each : given.list("value_mappings")) {
    const std::string state = each.at("state").is_string()
                                  ? std::string(json::text_of(each.at("state")))
                                  : json::write(each.at("state"));
    states[state] = json::Object{
        {"color", each.at("color")},
        {"text", json::member(each, "text").is_string() ? each.at("text") : json::Value(state)},
        {"index", states.size()}};
  }
  defaults["mappings"] =
      states.empty()
          ? json::Array()
          : json::Array(1, json::Object{{"type", "value"}, {"options", std::move(states)}});
  json::Array overrides;
  for (const std::string& column : given.texts("text_columns"))
    overrides.push_back(json::Object{
        {"matcher", json::Object{{"id", "byName"}, {"options", column}}},
        {"properties", json::Array(1, json::Object{{"id", "unit"}, {"value", "string"}})}});
  return {{"defaults", std::move(defaults)}, {"overrides", std::move(overrides)}};
}

// Every target is a table, so long rows are pivoted here.
json::Array transformations_of(const Panel& panel) {
  const std::vector<std::string> columns = panel.needed_columns();
  const auto own = panel.given.list("transformations");
  json::Array all(own.begin(), own.end());
  if (columns.size() == 1)
    all.push_back(
        json::Object{{"id", "partitionByValues"},
                     {"options", json::Object{{"fields", json::strings(columns)},
                                              {"keepFields", false},
                                              {"naming", json::Object{{"asLabels", true}}}}}});
  if (columns.size() == 3) {
    const bool is_grid = panel.shape == "distribution_2d";
    all.push_back(json::Object{{"id", "groupingToMatrix"},
                               {"options", json::Object{{"rowField", columns[is_grid ? 1 : 0]},
                                                        {"columnField", columns[is_grid ? 0 : 1]},
                                                        {"valueField", columns[2]}}}});
  }
  return all;
}

// Fills the grid, row by row.
class Grid {
 public:
  explicit Grid(const Plugin& plugin) : plugin_(plugin) {}

  // Lays out the panels of one role. Panels without a width share what their row has left.
  void add(std::span<const Panel> rest) {
    const std::string& role = rest.front().role;
    const std::int64_t usual = role == "kpi"         ? 6
                               : role == "trend"     ? 12
                               : role == "breakdown" ? 8
                                                     : kColumns;
    const auto width_of = [](const Panel& panel) { return panel.given.integer("width"); };
    while (!rest.empty()) {
      std::size_t count = 0;
      std::int64_t left = kColumns;
      std::int64_t loose = 0;
      for (; count < rest.size() &&
             (width_of(rest[count]) > 0 ? width_of(rest[count]) : usual) <= left - (loose * usual);
           ++count) {
        left -= width_of(rest[count]);
        loose += width_of(rest[count]) == 0 ? 1 : 0;
      }
      std::int64_t x = 0;
      std::int64_t bottom = top_;
      for (const Panel& panel : rest.first(count)) {
        const std::int64_t width = width_of(panel) > 0 ? width_of(panel) : left / loose--;
        left -= width_of(panel) > 0 ? 0 : width;
        bottom = std::max(bottom, place(panel, std::exchange(x, x + width), width));
      }
      top_ = bottom;
      rest = rest.subspan(count);
    }
  }

  json::Array panels;

 private:
  // Returns where it ends.
  std::int64_t place(const Panel& panel, std::int64_t x, std::int64_t width) {
    constexpr std::int64_t kSparkHeight = 3;
    const auto put = [&](const std::string& title, const std::string& sql, json::Object options,
                         std::int64_t y, std::int64_t height) {
      const json::Object target = plugin_.target(sql);
      panels.push_back(
          json::Object{{"id", panels.size() + 1},
                       {"type", type_of(panel)},
                       {"title", title},
                       {"description", panel.given.text("description")},
                       {"gridPos", json::Object{{"x", x}, {"y", y}, {"w", width}, {"h", height}}},
                       {"datasource", target.at("datasource")},
                       {"targets", json::Array(1, target)},
                       {"fieldConfig", fields_of(panel)},
                       {"options", std::move(options)},
                       {"transformations", transformations_of(panel)}});
      return y + height;
    };
    const std::int64_t height = panel.given["height"].is_null() ? (panel.viz == "stat" ? 4 : 8)
                                                                : panel.given.integer("height");
    const std::int64_t end = put(panel.title, panel.sql, options_of(panel), top_, height);
    // Below its figure, since a stat would show the line's last point as a second one.
    return panel.sparkline_sql.empty()
               ? end
               : put("", panel.sparkline_sql, {{"graphMode", "area"}, {"textMode", "none"}}, end,
                     kSparkHeight);
  }

  const Plugin& plugin_;
  std::int64_t top_ = 0;
};

json::Object variable_of(const Variable& variable) {
  const std::string& chosen = variable.options.front();
  json::Array options;
  for (const std::string& option : variable.options)
    options.push_back(
        json::Object{{"text", option}, {"value", option}, {"selected", option == chosen}});
  return {{"name", variable.name},
          {"type", variable.type},
          {"label", variable.label},
          {"query", join(variable.options, ",")},
          {"current", json::Object{{"text", chosen}, {"value", chosen}}},
          {"options", std::move(options)}};
}

}  // namespace

json::Object compile(const Intent& intent, const Plugin& plugin, std::int64_t schema_version) {
  Grid grid(plugin);
  for (std::span<const Panel> rest = intent.panels; !rest.empty();) {
    const auto count =
        static_cast<std::size_t>(std::ranges::count(rest, rest.front().role, &Panel::role));
    grid.add(rest.first(count));
    rest = rest.subspan(count);
  }
  json::Array variables;
  for (const Variable& variable : intent.variables) variables.push_back(variable_of(variable));
  return {{"uid", intent.uid},
          {"title", intent.title},
          {"tags", json::strings(intent.tags)},
          {"schemaVersion", schema_version},
          {"timezone", "utc"},
          {"editable", true},
          {"refresh", intent.refresh},
          {"time", json::Object{{"from", intent.time_from}, {"to", intent.time_to}}},
          {"templating", json::Object{{"list", std::move(variables)}}},
          {"panels", std::move(grid.panels)}};
}

std::string sketch(const json::Object& model) {
  std::string text;
  for (const json::Value& each : model.at("panels").as_array()) {
    const json::Record panel(each);
    if (panel.text("title").empty()) continue;
    text +=
        fmt::format("{}[{}: {}, {}/24]",
                    text.empty()                    ? ""
                    : panel["gridPos"].at("x") == 0 ? "\n"
                                                    : " ",
                    panel.text("title"), panel.text("type"), panel["gridPos"].at("w").as_int64());
  }
  return text;
}

}  // namespace assay::grafana
