#include "compat/cerebro/scaffold/blueprint.h"

#include <fmt/core.h>

#include "base/wording.h"
#include "server/mcp/item.h"

namespace assay::scaffold {
namespace {

using mcp::field;
using enum mcp::ValueType;

constexpr std::array kChartTypes = {
    "line",  "area",    "bar",   "pie",  "numberDisplay", "sankey",        "heatmap",
    "radar", "boxplot", "table", "text", "scatter",       "quantilebands", "wordcloud"};
constexpr std::size_t kMaxItems = 200;

void require(bool holds, const std::string& fault) {
  if (!holds) throw Error(ErrorCode::kInvalidArgument, fault);
}

// `given` with its keys in camel case, and without what is empty or false.
json::Object written(const json::Record& given) {
  json::Object object;
  for (const auto& [key, value] : given.value().as_object()) {
    if (value == "" || value == false || value == json::Array()) continue;
    std::string name;
    for (const std::string& word : split(key, '_'))
      name += name.empty() ? word : to_upper(word.substr(0, 1)) + word.substr(1);
    object[name] = value;
  }
  return object;
}

std::vector<mcp::Parameter> with(std::vector<mcp::Parameter> fields, mcp::ValueType type,
                                 std::initializer_list<const char*> names) {
  for (const char* name : names) fields.push_back(field(name, type));
  return fields;
}

// An id becomes a file's name.
void check_id(const std::string& id) {
  require(!id.empty() && id.size() <= 200 && is_letter(id.front()) && id == to_lower(id) &&
              std::ranges::all_of(id, is_word_char),
          fmt::format("The id '{}' must be lower-case letters, digits and _, from a letter on.",
                      abbreviate(id)));
}

Blueprint::Query read_query(const json::Value& item) {
  const json::Record given = mcp::read_item(
      "Each of queries", item,
      with(with({field("id", kString, true), field("name", kString, true),
                 field("chart_type", kString, true), field("resolutions", kStrings),
                 field("extra_properties", kObject)},
                kString,
                {"query", "description", "metric_description", "x_field", "y_field", "series_field",
                 "value_field", "source_field", "target_field", "label_field", "format",
                 "default_resolution", "content"}),
           kBoolean,
           {"is_time_series", "enable_zoom", "enable_filtering", "stacked", "show_total"}));
  Blueprint::Query query{given.text("id"), given.text("query"), written(given)};
  check_id(query.id);
  require(query.id != "index", "The id index is the project's own list of queries.");
  require(contains(kChartTypes, given.text("chart_type")),
          query.id + ": chart_type must be one of " +
              join(std::vector<std::string>(kChartTypes.begin(), kChartTypes.end()), ", ") + ".");
  require(!trim(query.sql).empty() || given["chart_type"] == "text", query.id + " needs a query.");
  query.properties.erase("query");
  query.properties.erase("extraProperties");
  for (const auto& [key, value] : given.object("extra_properties"))
    require(!is_one_of(key, {"query", "__proto__"}) && query.properties.emplace(key, value).second,
            fmt::format("{}: extra_properties cannot set {}.", query.id, abbreviate(key)));
  return query;
}

json::Object read_placement(const json::Value& item) {
  json::Object placement =
      written(mcp::read_item("Each of metrics", item,
                             {field("id", kString, true), field("grid_row", kString, true),
                              field("grid_column", kString, true), field("min_height")}));
  placement.emplace("minHeight", "450px");
  const std::string id(json::text_of(placement["id"]));
  require(!id.empty() && std::ranges::all_of(id, is_word_char),
          "A metric's id must be letters, digits and _.");
  // As CSS has it: "3", "1 / 7" or "1 / span 6".
  for (const char* key : {"gridRow", "gridColumn"})
    require(replace_all(replace_all(json::text_of(placement[key]), "span", ""), "auto", "")
                    .find_first_not_of("0123456789/- ") == std::string::npos,
            id + " needs a place such as 2, or 1 / span 6.");
  const std::string columns = replace_all(json::text_of(placement["gridColumn"]), " ", "");
  std::string_view rest = columns;
  const auto first = parse_number<std::uint16_t>(consume_digits(rest));
  const int start = consume(rest, "/span") ? first.value_or(1) : 0;
  if (!consume(rest, "/")) consume(rest, "span");
  require(first.value_or(1) <= 12 && start + parse_number<std::uint16_t>(rest).value_or(0) <= 13,
          id + " does not fit the 12 columns.");
  return placement;
}

}  // namespace

std::string Blueprint::Query::module() const {
  std::string text = "const metric = {\n";
  for (const auto& [key, value] : properties) {
    const bool is_plain =
        !key.empty() && is_letter(key.front()) && std::ranges::all_of(key, is_word_char);
    text += fmt::format("  {}: {},\n", is_plain ? std::string(key) : json::write(json::Value(key)),
                        json::write(value));
  }
  std::string literal = sql;
  for (const auto& [sign, escape] :
       {std::pair("\\", "\\\\"), {"`", "\\`"}, {"${", "\\${"}, {"\r", "\\r"}})
    literal = replace_all(literal, sign, escape);
  return text + "  query: `" + literal + "`,\n};\n\nexport default metric;\n" + std::string(kMark);
}

Blueprint Blueprint::read(const json::Value& given) {
  const json::Record whole =
      mcp::read_item("The blueprint", given,
                     with({field("dashboard_id", kString, true), field("tab", kObject, true),
                           field("queries", kObjects)},
                          kBoolean, {"dry_run", "run_build_check", "overwrite"}));
  const json::Record tab = mcp::read_item(
      "tab", whole["tab"],
      with(with({field("name", kString, true), field("order", kInteger, true),
                 field("metrics", kObjects, true)},
                kString,
                {"icon", "icon_class", "default_time_range", "default_resolution",
                 "global_filter_field", "global_filter_label", "search_placeholder",
                 "default_unit"}),
           kBoolean, {"time_ranges", "resolution_toggle", "searchable", "unit_toggle"}));
  Blueprint blueprint{whole.text("dashboard_id"),
                      written(tab),
                      {},
                      whole.truth("dry_run"),
                      whole.truth("run_build_check"),
                      whole.truth("overwrite")};
  blueprint.tab["name"] = wording::filled("The tab's name", tab.text("name"), 200);
  require(!tab.list("metrics").empty() && tab.list("metrics").size() <= kMaxItems &&
              whole.list("queries").size() <= kMaxItems,
          fmt::format("A tab has 1 to {0} metrics, and at most {0} queries.", kMaxItems));
  json::Array placements;
  for (const json::Value& each : tab.list("metrics")) placements.push_back(read_placement(each));
  blueprint.tab.erase("metrics");
  blueprint.tab["metrics"] = std::move(placements);
  for (const json::Value& each : whole.list("queries")) {
    const std::string& id = blueprint.queries.emplace_back(read_query(each)).id;
    require(std::ranges::count(blueprint.queries, id, &Query::id) == 1,
            id + " is in queries twice.");
  }
  return blueprint;
}

}  // namespace assay::scaffold
