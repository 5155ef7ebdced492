#include "features/grafana/intent.h"

#include <fmt/core.h>

#include <cmath>
#include "base/wording.h"
#include "server/mcp/item.h"

namespace assay::grafana {
namespace {

using mcp::field;
using enum mcp::ValueType;

constexpr std::array kRoles = {"kpi", "trend", "breakdown", "detail"};
constexpr std::array kUnits = {"short",       "none",  "percent", "percentunit",   "currencyUSD",
                               "currencyEUR", "s",     "ms",      "dateTimeAsIso", "decbytes",
                               "bytes",       "reqps", "ops"};

struct Choice {
  std::string_view role;
  std::string_view viz;
  std::string_view shapes;
};

// Without a viz, a panel gets its role's first that fits its shape.
constexpr auto kChoices = std::to_array<Choice>(
    {{"kpi", "stat", "single_value single_value_bounded"},
     {"kpi", "gauge", "single_value_bounded"},
     {"kpi", "bargauge", "category_value single_value_bounded"},
     {"trend", "timeseries_line", "time_series_single time_series_multi"},
     {"trend", "timeseries_area", "time_series_single time_series_multi"},
     {"trend", "timeseries_bar", "time_series_single time_series_multi"},
     {"trend", "state_timeline", "category_state_over_time"},
     {"trend", "status_history", "category_state_over_time"},
     {"breakdown", "barchart_vertical", "category_value category_value_multi"},
     {"breakdown", "barchart_horizontal", "category_value category_value_multi"},
     {"breakdown", "piechart", "share_of_total"},
     {"breakdown", "histogram", "distribution_1d"},
     {"breakdown", "heatmap", "distribution_2d time_series_multi"},
     {"detail", "table", "tabular category_value category_value_multi"}});

void require(bool holds, const std::string& fault) {
  if (!holds) throw Error(ErrorCode::kInvalidArgument, fault);
}

std::string viz_for(const Panel& panel) {
  std::vector<std::string> legal;
  for (const Choice& choice : kChoices) {
    if (choice.role != panel.role) continue;
    if (is_one_of(panel.viz, {"", choice.viz}) && contains(split(choice.shapes, ' '), panel.shape))
      return std::string(choice.viz);
    legal.push_back(fmt::format("{} for {}", choice.viz, replace_all(choice.shapes, " ", " or ")));
  }
  throw Error(
      ErrorCode::kInvalidArgument,
      fmt::format("A {} panel cannot show the data_shape {}{}. It has {}.", panel.role,
                  abbreviate(panel.shape), panel.viz.empty() ? "" : " as " + abbreviate(panel.viz),
                  join(legal, "; ")));
}

void check_looks(const Panel& panel) {
  const json::Record& given = panel.given;
  const auto is_within = [&](const char* key, std::int64_t least, std::int64_t most) {
    return given[key].is_null() || (given.integer(key) >= least && given.integer(key) <= most);
  };
  require(contains(kUnits, panel.unit),
          "unit must be one of " +
              join(std::vector<std::string>(kUnits.begin(), kUnits.end()), ", ") + ".");
  require(is_within("decimals", 0, 6), "decimals must be from 0 to 6.");
  require(is_within("height", 3, 24), "height must be from 3 to 24.");
  require(given["width"].is_null() || contains(std::array{6, 8, 12, 24}, given.integer("width")),
          "width must be 6, 8, 12 or 24.");
  const bool is_gauge =
      panel.viz == "gauge" || (panel.viz == "bargauge" && panel.shape == "single_value_bounded");
  require(!is_gauge || panel.unit.starts_with("percent") ||
              (!given["min"].is_null() && !given["max"].is_null()),
          "A gauge needs min and max, unless its unit is a percent.");
  require(parse_number<double>(given.text("min")).value_or(-HUGE_VAL) <
              parse_number<double>(given.text("max")).value_or(HUGE_VAL),
          "min must be below max.");
  require(panel.shape != "category_state_over_time" || !given.list("value_mappings").empty(),
          "A panel of states needs value_mappings.");
  require(panel.sparkline_sql.empty() || panel.viz == "stat", "Only a stat has a sparkline.");
  constexpr std::array kColours = {"green", "yellow", "orange", "red", "blue", "purple"};
  for (const json::Value& each : given.list("thresholds"))
    wording::one_of("color",
                    mcp::read_item("A threshold", each,
                                   {field("value", kExactNumber), field("color", kString, true)})
                        .text("color"),
                    kColours);
  for (const json::Value& each : given.list("value_mappings"))
    mcp::read_item("A value mapping", each,
                   {field("state", kString, true), field("color", kString, true), field("text")});
  for (const json::Value& each : given.list("transformations"))
    require(json::member(each, "id").is_string(), "A transformation needs an id.");
}

Panel read_panel(const json::Value& item) {
  const json::Record given = mcp::read_item(
      "A panel", item,
      {field("title", kString, true), field("role", kString, true),
       field("data_shape", kString, true), field("sql_query", kString, true), field("viz"),
       field("description"), field("unit"), field("decimals", kInteger),
       field("thresholds", kObjects), field("transformations", kObjects),
       field("text_columns", kStrings), field("width", kInteger), field("height", kInteger),
       field("min", kExactNumber), field("max", kExactNumber), field("sparkline_sql"),
       field("stacked", kBoolean), field("value_mappings", kObjects)});
  Panel panel{wording::filled("title", given.text("title"), 120),
              wording::one_of("role", given.text("role"), kRoles),
              to_lower(given.text("viz")),
              to_lower(given.text("data_shape")),
              wording::filled("sql_query", given.text("sql_query"), SIZE_MAX),
              given.text("sparkline_sql"),
              given.text("unit").empty() ? "short" : given.text("unit"),
              given};
  panel.viz = viz_for(panel);
  check_looks(panel);
  return panel;
}

// Nothing for what is not such as "5m".
std::optional<std::int64_t> seconds_in(std::string_view text) {
  const auto count = parse_number<std::int32_t>(consume_digits(text));
  const std::size_t unit =
      text.size() == 1 ? std::string_view("smhdwMy").find(text) : std::string_view::npos;
  if (!count || unit == std::string_view::npos) return std::nullopt;
  return *count *
         std::array<std::int64_t, 7>{1, 60, 3600, 86'400, 604'800, 2'592'000, 31'536'000}.at(unit);
}

Variable read_variable(const json::Value& item) {
  const json::Record given =
      mcp::read_item("A variable", item,
                     {field("name", kString, true), field("type", kString, true), field("label"),
                      field("options", kString, true), field("default")});
  Variable variable{given.text("name"),
                    wording::one_of("type", given.text("type"), std::array{"interval", "custom"}),
                    given.text("label")};
  require(!variable.name.empty() && is_letter(variable.name.front()) &&
              std::ranges::all_of(variable.name, is_word_char),
          "Its name must be letters, digits and _.");
  for (const std::string& each : split(given.text("options"), ',')) {
    const std::string& option = variable.options.emplace_back(trim(each));
    // Grafana pastes it into the SQL.
    require(!option.empty() && option.find("--") == std::string::npos &&
                std::ranges::all_of(option,
                                    [](char c) {
                                      return is_word_char(c) || !is_ascii(c) ||
                                             contains(std::string_view(" .-@+"), c);
                                    }),
            "An option may hold only letters, digits, spaces and _ . - @ +.");
    require(variable.type != "interval" || seconds_in(option),
            "An interval's options are such as 1h or 7d.");
  }
  require(variable.options.size() <= 50, "It may have at most 50 options.");
  const auto chosen = given.text("default").empty()
                          ? variable.options.begin()
                          : std::ranges::find(variable.options, trim(given.text("default")));
  require(chosen != variable.options.end(), "Its default must be one of its options.");
  std::rotate(variable.options.begin(), chosen, chosen + 1);
  return variable;
}

template <class Item>
std::vector<Item> read_all(std::span<const json::Value> items, Item (*read)(const json::Value&),
                           const char* kind, const char* key, std::vector<std::string>& faults) {
  std::vector<Item> all;
  std::vector<std::string> names;
  for (const json::Value& item : items) {
    const std::string name(trim(json::text_of(json::member(item, key))));
    try {
      require(!contains(names, name), fmt::format("Its {} is used twice.", key));
      all.push_back(read(item));
    } catch (const Error& error) {
      faults.push_back(fmt::format("{} '{}': {}", kind, abbreviate(name), error.with_hint()));
    }
    names.push_back(name);
  }
  return all;
}

}  // namespace

std::vector<std::string> Panel::needed_columns() const {
  if (!given.list("transformations").empty() || viz == "table") return {};
  if (shape == "time_series_multi") return {"label"};
  if (shape == "category_value_multi") return {"category", "series", "value"};
  if (shape == "distribution_2d") return {"x", "y", "value"};
  return {};
}

std::string checked_uid(const std::string& uid) {
  require(!uid.empty() && uid.size() <= 40 &&
              std::ranges::all_of(uid, [](char c) { return is_word_char(c) || c == '-'; }),
          "uid must be 1 to 40 letters, digits, _ and -.");
  return uid;
}

Intent Intent::read(const json::Object& dashboard, const Limits& limits) {
  const json::Record given = mcp::read_item(
      "dashboard", dashboard,
      {field("uid", kString, true), field("title", kString, true), field("panels", kObjects, true),
       field("variables", kObjects), field("tags", kStrings), field("refresh"), field("time_from"),
       field("time_to"), field("force_overwrite", kBoolean), field("allow_empty", kBoolean),
       field("source")});
  const auto text_or = [&](const char* key, const char* fallback) {
    return given.text(key).empty() ? fallback : wording::prose(key, given.text(key), 100);
  };
  Intent intent{.uid = checked_uid(given.text("uid")),
                .title = wording::filled("title", given.text("title"), 180),
                .source = given.text("source"),
                .refresh = text_or("refresh", "5m"),
                .time_from = text_or("time_from", "now-30d"),
                .time_to = text_or("time_to", "now"),
                .tags = given.texts("tags"),
                .force_overwrite = given.truth("force_overwrite"),
                .allow_empty = given.truth("allow_empty")};
  require(!given.list("panels").empty() && std::ssize(given.list("panels")) <= limits.max_panels,
          fmt::format("A dashboard has 1 to {} panels.", limits.max_panels));
  require(given.list("variables").size() <= 8 && intent.tags.size() <= 20,
          "A dashboard has at most 8 variables and 20 tags.");
  std::vector<std::string> faults;
  if (seconds_in(intent.refresh).value_or(-1) < limits.min_refresh_seconds)
    faults.push_back(
        fmt::format("refresh must be such as 5m, and at least {} s.", limits.min_refresh_seconds));
  for (const std::string& time : {intent.time_from, intent.time_to}) {
    if (time.empty() || !(time.starts_with("now") || is_digit(time.front())) ||
        time.find_first_not_of("0123456789nowsmhdMyQfTZ+-/:. ") != std::string::npos)
      faults.push_back(fmt::format(
          "'{}' is no time for Grafana. Write such as now-30d, or an ISO 8601 instant.", time));
  }
  intent.variables = read_all(given.list("variables"), read_variable, "Variable", "name", faults);
  intent.panels = read_all(given.list("panels"), read_panel, "Panel", "title", faults);
  require(faults.empty(), abbreviate(join(faults, " "), 8000));
  std::ranges::stable_sort(
      intent.panels, {}, [](const Panel& panel) { return std::ranges::find(kRoles, panel.role); });
  return intent;
}

}  // namespace assay::grafana
