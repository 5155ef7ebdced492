#include "features/semantic/manifest/parts.h"

#include "base/decimal.h"
#include "base/text.h"

namespace assay::semantic::manifest {

Part Part::operator[](std::string_view key) const {
  Part member = *this;
  member.value_ = &json::member(*value_, key);
  return member;
}

std::vector<Part> Part::items() const {
  std::vector<Part> all;
  if (!*this) return all;
  if (!value_->is_array()) throw place_.fault("A list must stand here.");
  Part item = *this;
  for (const json::Value& each : value_->get_array()) {
    item.value_ = &each;
    const json::Value& name = json::member(each, "name");
    const std::size_t at =
        name.is_string() ? item.text_.find(json::write(name), 1) : std::string_view::npos;
    if (at != std::string_view::npos) {
      item.place_.line += std::ranges::count(item.text_.substr(0, at), '\n');
      item.text_.remove_prefix(at);
    }
    all.push_back(item);
  }
  return all;
}

std::string Part::text() const {
  if (value_->is_null() || value_->is_structured()) return "";
  return value_->is_string() ? std::string(json::text_of(*value_)) : json::write(*value_);
}

std::vector<std::string> Part::texts() const {
  std::vector<std::string> all;
  for (const Part& item : items()) all.push_back(item.text());
  return all;
}

std::string Part::required(std::string_view key) const {
  std::string found = (*this)[key].text();
  if (found.empty()) throw place_.fault("This needs the key " + std::string(key) + ".");
  return found;
}

Part PartReader::read(watched_files::JsonCursor cursor,
                      std::initializer_list<std::string_view> skipped) {
  const std::string_view text = file_.text;
  const auto offset = static_cast<std::size_t>(cursor.position() - text.data());
  line_ += std::ranges::count(text.substr(offset_, offset - offset_), '\n');
  offset_ = offset;
  json::Object object;
  cursor.members([&](std::string_view key, watched_files::JsonCursor member) {
    if (!is_one_of(key, skipped)) object[key] = member.tree();
  });
  // Enough for any one part, and it bounds the search for a name that is escaped otherwise.
  constexpr std::size_t kNearBytes = 256 << 10;
  return {std::move(object), {file_.origin, line_}, text.substr(offset, kNearBytes)};
}

Definition read_definition(const Part& part) {
  Definition definition{part.required("name"), part["label"].text(),
                        std::string(trim(part["description"].text()))};
  definition.place = part.place();
  // dbt says where the author wrote it, when it knows.
  const Part slice = part["metadata"]["file_slice"];
  if (const auto line = parse_number<std::size_t>(slice["start_line_number"].text()))
    definition.place = {part["metadata"]["repo_file_path"].text(), *line};
  return definition;
}

Fragment read_sql(std::string_view sql, const Place& place) {
  try {
    return Fragment::scan(sql);
  } catch (const Error& error) {
    throw place.fault(error.what());
  }
}

Fragment read_expression(const Part& part, std::string_view name) {
  const std::string expr = part["expr"].text();
  return read_sql(trim(expr).empty() ? name : expr, part.place());
}

Grain read_grain(const Part& part) {
  const auto grain = grain_named(part.text());
  if (!grain)
    throw part.place().fault("\"" + abbreviate(part.text()) + "\" is no standard time grain.");
  return *grain;
}

Dimension read_dimension(const Part& part) {
  Dimension dimension{read_definition(part)};
  dimension.sql = read_expression(part, dimension.name);
  if (part["is_partition"].is_true()) dimension.role = Dimension::Role::kPartition;
  if (to_lower(part["type"].text()) != "time") return dimension;
  dimension.type = ValueType::kTime;
  const Part params = part["type_params"];
  if (params["time_granularity"]) dimension.grain = read_grain(params["time_granularity"]);
  if (params["validity_params"]["is_start"].is_true()) dimension.role = Dimension::Role::kValidFrom;
  if (params["validity_params"]["is_end"].is_true()) dimension.role = Dimension::Role::kValidTo;
  return dimension;
}

void add_pre_aggregations(const Part& part, const std::string& table, Model& model) {
  for (const Part& owner : {part, part["meta"], part["config"]["meta"]}) {
    const Part given = owner["pre_aggregations"];
    if (!given) continue;
    for (const Part& item : given.value().is_array() ? given.items() : std::vector{given})
      model.pre_aggregations.push_back({table, item.place(), item.value()});
    return;
  }
}

Fragment surrounded(const std::string& before, Fragment inner, const std::string& after) {
  inner.pieces.insert(inner.pieces.begin(), {.text = before});
  inner.pieces.push_back({.text = after});
  inner.text = before + inner.text + after;
  return inner;
}

void read_aggregation(const Part& part, Metric& metric) {
  const std::map<std::string_view, Aggregation> aggregations = {
      {"sum", Aggregation::kSum},           {"sum_boolean", Aggregation::kSum},
      {"min", Aggregation::kMin},           {"max", Aggregation::kMax},
      {"average", Aggregation::kAverage},   {"avg", Aggregation::kAverage},
      {"count", Aggregation::kCount},       {"count_distinct", Aggregation::kCountDistinct},
      {"median", Aggregation::kPercentile}, {"percentile", Aggregation::kPercentile}};
  const std::string name = to_lower(part.required("agg"));
  const auto found = aggregations.find(name);
  if (found == aggregations.end()) {
    metric.unsupported = "the aggregation " + abbreviate(name);
    return;
  }
  metric.aggregation = found->second;
  if (name == "sum_boolean")
    metric.sql = surrounded("CASE WHEN ", metric.sql, " THEN 1 ELSE 0 END");
  if (metric.aggregation != Aggregation::kPercentile) return;
  const Part params = part["agg_params"];
  const auto fraction = Decimal::parse(name == "median" ? "0.5" : params["percentile"].text());
  if (!fraction || fraction->negative || fraction->to_double().value_or(2) > 1)
    throw part.place().fault("The percentile of " + metric.name + " must be from 0 to 1.");
  metric.fraction = fraction->text();
  if (params["use_discrete_percentile"].is_true())
    metric.aggregation = Aggregation::kDiscretePercentile;
}

}  // namespace assay::semantic::manifest
