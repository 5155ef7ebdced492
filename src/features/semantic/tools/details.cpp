#include "base/text.h"
#include "features/semantic/dbt/dbt.h"
#include "features/semantic/tools/common.h"
#include "toolkit/paging.h"

namespace assay::semantic {
namespace {

json::Array texts_of(std::span<const Fragment> fragments) {
  json::Array texts;
  for (const Fragment& fragment : fragments) texts.emplace_back(fragment.text);
  return texts;
}

std::string length_text(const std::optional<Interval>& length) {
  if (!length) return "unbounded";
  for (auto at = static_cast<int>(Grain::kYear); at >= 0 && !length->is_zero(); --at) {
    const Interval one = Interval::of(static_cast<Grain>(at));
    const std::int64_t count =
        one.months != 0 ? length->months / one.months : length->microseconds / one.microseconds;
    if (Interval::of(static_cast<Grain>(at), count) == *length)
      return std::to_string(count) + " " + std::string(name_of(static_cast<Grain>(at)));
  }
  return length->is_zero() ? "none" : "mixed";
}

json::Object input_entry(const Model& model, const Input& input) {
  const Metric& metric = model.metrics[input.metric];
  json::Object entry = {{"name", input.name}};
  if (!metric.is_public)
    entry["expr"] = std::string(name_of(metric.aggregation)) + "(" + metric.sql.text + ")";
  if (!input.alias.empty()) entry["alias"] = input.alias;
  if (!input.filters.empty()) entry["filters"] = texts_of(input.filters);
  const Shift& shift = input.shift;
  if (shift.is_to_start) {
    entry["offset_to_grain"] = name_of(*shift.unit);
  } else if (shift.is_set()) {
    entry["offset_window"] = shift.unit
                                 ? length_text(shift.back)
                                 : std::to_string(shift.custom_count) + " " + shift.custom_grain;
  }
  return entry;
}

void add_stage(const Metric& metric, json::Object& definition) {
  const Stage& stage = metric.stage;
  if (stage.kind != Stage::Kind::kFormula)
    definition["agg"] = stage.kind == Stage::Kind::kRank ? "rank" : name_of(metric.aggregation);
  if (stage.group_by) definition["group_by"] = stage.group_by->text;
  if (!stage.reduce_by.empty()) definition["reduce_by"] = stage.reduce_by.text;
  if (!stage.add_group_by.empty()) definition["add_group_by"] = stage.add_group_by.text;
}

json::Object definition_of(const Model& model, const Metric& metric, std::size_t bytes) {
  json::Object definition;
  if (metric.kind == Metric::Kind::kAggregate) definition["agg"] = name_of(metric.aggregation);
  if (!metric.fraction.empty()) definition["percentile"] = metric.fraction;
  if (!metric.sql.empty()) definition["expr"] = abbreviate(metric.sql.text, bytes);
  if (!metric.filters.empty()) definition["filters"] = texts_of(metric.filters);
  if (!metric.time.empty()) definition["time_dimension"] = metric.time;
  if (!metric.inputs.empty()) definition["inputs"] = json::Array();
  for (const Input& input : metric.inputs)
    definition["inputs"].as_array().push_back(input_entry(model, input));
  if (metric.window && metric.window->to_date) {
    definition["window"] = json::Object{{"to_date", name_of(*metric.window->to_date)}};
  } else if (metric.window) {
    definition["window"] = json::Object{{"trailing", length_text(metric.window->trailing)},
                                        {"leading", length_text(metric.window->leading)}};
  }
  if (metric.snapshot)
    definition["non_additive"] =
        (metric.snapshot->takes_last ? "last " : "first ") + metric.snapshot->time;
  if (metric.kind == Metric::Kind::kConversion)
    definition["conversion"] = json::Object{{"entity", metric.conversion.entity},
                                            {"window", length_text(metric.conversion.window)}};
  if (metric.kind == Metric::Kind::kStaged) add_stage(metric, definition);
  if (!metric.null_value.empty()) definition["fill_nulls_with"] = metric.null_value;
  return definition;
}

json::Array filter_entries(std::span<const Filter> filters) {
  json::Array entries;
  for (const Filter& filter : filters) {
    if (filter.is_group()) {
      entries.push_back(json::Object{
          {filter.op == Filter::Operator::kOr ? "or" : "and", filter_entries(filter.parts)}});
      continue;
    }
    json::Array values;
    for (const Filter::Value& value : filter.values)
      values.push_back(value.kind == Filter::Value::Kind::kText ? json::Value(value.text)
                                                                : json::parse(value.text));
    entries.push_back(
        json::Object{{"field", filter.member},
                     {"op", filter.spelling},
                     {"value", values.size() == 1 ? values[0] : json::Value(values)}});
  }
  return entries;
}

}  // namespace

json::Object metric_details(const Model& model, const Member& member, std::size_t reply_bytes) {
  const MetricFacts facts(model, member);
  const Metric& metric = facts.metric;
  const Table& table = model.tables[member.table];
  const bool needs_time = model.format == Model::Format::kDbt
                              ? dbt::needs_time(model, metric)
                              : metric.window || !metric.shifts.empty();
  json::Object details = {{"name", member.name},
                          {"label", member.label.empty() ? member.name : member.label},
                          {"description", abbreviate(member.description, reply_bytes / 8)},
                          {"note", json::string_or_null(abbreviate(member.note, reply_bytes / 8))},
                          {"module", json::string_or_null(table.module)},
                          {"root_model", table.name},
                          {"format", name_of(model.format)},
                          {"type", name_of(metric.kind)},
                          {"definition", definition_of(model, metric, reply_bytes / 8)},
                          {"defined_at", fs::path(metric.place.file).filename().string() + ":" +
                                             std::to_string(metric.place.line)},
                          {"semantic_status", metric.is_approved ? "approved" : "candidate"},
                          {"executable", facts.objection.empty()},
                          {"refusal", json::string_or_null(facts.objection)},
                          {"time_dimension", json::string_or_null(facts.time)},
                          {"needs_time", needs_time},
                          {"supported_time_grains", json::strings(facts.grains)},
                          {"default_filters", filter_entries(metric.default_filters)},
                          {"question_synonyms", json::strings(metric.synonyms)},
                          {"allowed_dimensions", json::Array()},
                          {"total_dimensions", facts.dimensions.size()}};
  toolkit::ReplyBudget budget(reply_bytes, details);
  for (const std::string& name : facts.dimensions)
    budget.add(details["allowed_dimensions"], json::Value(name));
  return details;
}

}  // namespace assay::semantic
