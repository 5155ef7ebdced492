#include "features/reports/charts/targets.h"

#include <fmt/core.h>

#include "base/json_record.h"
#include "base/text.h"
#include "features/reports/charts/fields.h"
#include "features/reports/charts/titles.h"

namespace assay::reports {
namespace {

constexpr std::size_t kMaxTargets = 6;
constexpr std::size_t kMaxTargetLabelBytes = 100;

Error bad_target(const std::string& fault) {
  return {ErrorCode::kInvalidArgument, "A target " + fault + ".",
          R"(Write {"value": 100, "label": "Budget"}, or {"field": "budget"} for a column. )"
          R"(Add "axis": "right" for the second axis.)"};
}

Target read_target(const json::Record& given) {
  for (const auto& member : given.value().as_object()) {
    if (!is_one_of(member.key(), {"value", "field", "label", "axis"}))
      throw bad_target("has no " + abbreviate(member.key()));
    if (member.key() != "value" && !member.value().is_string() && !member.value().is_null())
      throw bad_target("needs text as its " + std::string(member.key()));
  }
  const std::string axis = to_lower(given.text("axis"));
  if (!is_one_of(axis, {"", "left", "right"})) throw bad_target("is on the left or the right axis");
  Target target{
      .field = given.text("field"), .label = given.text("label"), .is_right = axis == "right"};
  if (target.label.size() > kMaxTargetLabelBytes)
    throw Error(ErrorCode::kTooLarge,
                fmt::format("A target's label has at most {} bytes.", kMaxTargetLabelBytes),
                "Shorten it.");
  if (given["value"].is_null() == target.field.empty())
    throw bad_target("needs either a value or a field");
  if (!target.field.empty()) return target;
  const std::optional<Decimal> value = warehouse::number_in(given["value"]);
  if (!value || !value->to_double()) throw bad_target("needs a number as its value");
  target.value = *value->to_double();
  return target;
}

// The one value that a column has, in the rows that have any.
json::Value level_of(const Chart& chart, const ResultTable& table, std::size_t column) {
  json::Value level;
  for (std::size_t row = 0; row < table.size(); ++row) {
    json::Value value = plotted(table, row, column);
    if (value.is_null() || value == level) continue;
    if (!level.is_null())
      throw unfit(chart, "draws a target at one value, and " + table.name(column) + " has several",
                  "To draw a target that changes, name it in line_field or y_field.");
    level = std::move(value);
  }
  if (level.is_null())
    throw unfit(chart, "needs a value for its target " + table.name(column),
                "Check the query's filters.");
  return level;
}

}  // namespace

std::vector<Target> read_targets(const json::Array& given) {
  if (given.size() > kMaxTargets)
    throw Error(ErrorCode::kTooLarge, fmt::format("A chart has at most {} targets.", kMaxTargets),
                "Leave some out.");
  std::vector<Target> targets;
  targets.reserve(given.size());
  for (const json::Value& each : given) targets.push_back(read_target(json::Record(each)));
  return targets;
}

json::Array write_targets(const std::vector<Target>& targets) {
  json::Array all;
  for (const Target& target : targets) {
    all.push_back(
        json::Object{{"value", target.field.empty() ? json::Value(target.value) : nullptr},
                     {"field", target.field},
                     {"label", target.label},
                     {"axis", target.is_right ? "right" : "left"}});
  }
  return all;
}

void add_targets(const Chart& chart, const ResultTable& table, json::Object& option) {
  for (const Target& target : chart.targets) {
    json::Array& all = option.at("series").as_array();
    auto* const series = std::ranges::find_if(all, [&](const json::Value& each) {
      return each.as_object().contains("yAxisIndex") == target.is_right;
    });
    if (series == all.end())
      throw unfit(chart, "has a target on the right axis, and no column there",
                  "Name one in y2_field, or leave the target's axis out.");
    json::Object line = {{"name", "Target"}, {"yAxis", target.value}};
    if (!target.field.empty()) {
      const std::size_t column = number_field(chart, table, target.field, 0);
      line = {{"name", replace_all(title_of(table, column), "_", " ")},
              {"yAxis", level_of(chart, table, column)}};
    }
    if (!trim(target.label).empty()) line["name"] = trim(target.label);
    json::Value& marks = series->as_object()
                             .emplace("markLine", json::Object{{"data", json::Array()}})
                             .first->value();
    marks.at("data").as_array().emplace_back(std::move(line));
  }
}

}  // namespace assay::reports
