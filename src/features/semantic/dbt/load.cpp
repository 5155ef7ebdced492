#include "base/decimal.h"
#include "base/nearest.h"
#include "base/text.h"
#include "features/semantic/dbt/dbt.h"
#include "features/semantic/dbt/items.h"
#include "features/semantic/dbt/templates.h"
#include "features/semantic/manifest/parts.h"

namespace assay::semantic::dbt {
namespace {

using manifest::Part;
using manifest::read_definition;
using manifest::read_expression;
using manifest::read_grain;
using manifest::read_sql;

// dbt has written a filter as text, as {where_sql_template} and as {where_filters: [...]}.
std::vector<std::string> filter_texts(const Part& filter) {
  if (filter.value().is_string()) return {filter.text()};
  if (filter["where_sql_template"]) return {filter["where_sql_template"].text()};
  std::vector<std::string> all;
  for (const Part& item :
       filter.value().is_array() ? filter.items() : filter["where_filters"].items())
    std::ranges::move(filter_texts(item), std::back_inserter(all));
  if (all.empty() && filter.value().is_object() &&
      !filter.value().get_object().contains("where_filters"))
    throw filter.place().fault("A filter has a form that assay does not know.");
  return all;
}

void add_filters(const Part& filter, std::vector<Fragment>& filters, Metric& owner) {
  for (const std::string& sql : filter_texts(filter)) {
    try {
      if (std::ranges::count(filters, trim(sql), &Fragment::text) == 0)
        filters.push_back(read_filter(sql));
    } catch (const Error&) {
      owner.unsupported = "the filter " + abbreviate(sql, 120);
    }
  }
}

// {count, granularity}, or "7 days".
std::pair<std::int64_t, std::string> read_length(const Part& window) {
  std::vector<std::string> words = {window["count"].text(), window["granularity"].text()};
  if (window.value().is_string()) words = split(trim(window.text()), ' ');
  const auto count = parse_number<std::int64_t>(words.front());
  if (!count || words.size() != 2 || *count < 0 || *count > 1'000'000)
    throw window.place().fault("A window must be a count and a grain, such as 7 days.");
  return {*count, to_lower(words.back())};
}

std::optional<Interval> read_window(const Part& window, Metric& metric) {
  if (!window) return std::nullopt;
  const auto [count, unit] = read_length(window);
  if (const auto grain = grain_named(unit)) return Interval::of(*grain, count);
  metric.unsupported = "a window of the custom grain " + unit;
  return std::nullopt;
}

void read_filling(const Part& part, Metric& metric) {
  metric.fills_periods |= part["join_to_timespine"].is_true();
  if (!part["fill_nulls_with"]) return;
  const auto value = Decimal::parse(part["fill_nulls_with"].text());
  if (!value || !value->to_double()) throw part.place().fault("fill_nulls_with must be a number.");
  metric.null_value = value->text();
}

Table read_relation(const Part& relation, Definition definition) {
  Table table{std::move(definition)};
  table.relation = {relation["schema_name"].text(), relation.required("alias")};
  return table;
}

class Loader {
 public:
  void add_semantic_model(const Part& part) {
    Table table = read_relation(part["node_relation"], read_definition(part));
    if (std::ranges::count(model_.tables, table.name, &Table::name) > 0)
      throw table.place.fault("Two semantic models are named " + table.name + ".");
    table.default_time = part["defaults"]["agg_time_dimension"].text();
    table.primary_entity = part["primary_entity"].text();
    for (const Part& item : part["entities"].items()) {
      Entity& entity = table.entities.emplace_back(Entity{read_definition(item)});
      entity.sql = read_expression(item, entity.name);
      const std::string type = to_lower(item.required("type"));
      if (is_one_of(type, {"primary", "unique"})) entity.role = Entity::Role::kUnique;
      if (type == "natural") entity.role = Entity::Role::kNatural;
      if (type == "primary" || (table.primary_entity.empty() && type != "foreign"))
        table.primary_entity = entity.name;
      if (part["primary_entity"]) table.primary_entity = part["primary_entity"].text();
    }
    for (const Part& item : part["dimensions"].items())
      table.dimensions.push_back(manifest::read_dimension(item));
    for (const Part& item : part["measures"].items())
      measures_.try_emplace(item.required("name"), item, model_.tables.size());
    manifest::add_pre_aggregations(part, table.name, model_);
    model_.tables.push_back(std::move(table));
  }

  void add_spines(const Part& project) {
    for (const Part& item : project["time_spines"].items()) {
      const Part time = item["primary_column"];
      Spine& spine = add_spine(read_relation(item["node_relation"], {}), item,
                               time.required("name"), read_grain(time["time_granularity"]));
      for (const Part& custom : item["custom_granularities"].items()) {
        Dimension& grain = spine.dimensions.emplace_back(Dimension{read_definition(custom)});
        grain.sql = read_sql(custom["column_name"] ? custom["column_name"].text() : grain.name,
                             custom.place());
      }
    }
    for (const Part& item : project["time_spine_table_configurations"].items()) {
      const Grain grain = read_grain(item["grain"]);
      const auto is_alike = [&](const Spine& known) {
        return known.dimensions.front().grain == grain;
      };
      Spine spine;
      spine.relation = relation_named(item.required("location"));
      if (std::ranges::none_of(model_.spines, is_alike))
        add_spine(std::move(spine), item, item.required("column_name"), grain);
    }
  }

  void add_metric(const Part& part) {
    Metric metric{read_definition(part)};
    const Part params = part["type_params"];
    metric.is_public = !params["is_private"].is_true();
    if (part["time_granularity"])
      metric.default_grain = grain_named(part["time_granularity"].text());
    const Part synonyms = part["config"]["meta"]["synonyms"];
    metric.synonyms = synonyms.value().is_array() ? synonyms.texts() : std::vector{synonyms.text()};
    std::erase(metric.synonyms, "");
    metric.unit = unit_named(json::text_of(part["config"]["meta"]["unit"].value()));
    add_filters(part["filter"], metric.filters, metric);
    read_filling(params, metric);
    const std::string type = to_lower(part.required("type"));
    if (type == "simple") {
      read_simple(params, metric);
    } else if (type == "cumulative") {
      read_cumulative(params, metric);
    } else if (type == "conversion") {
      read_conversion(params["conversion_type_params"], metric);
    } else {
      read_composed(type, params, metric);
    }
    model_.metrics.push_back(std::move(metric));
  }

  void add_saved_query(const Part& part) {
    SavedQuery query{read_definition(part)};
    const Part params = part["query_params"];
    query.metrics = params["metrics"].texts();
    query.dimensions = params["group_by"].texts();
    query.order_by = params["order_by"].texts();
    query.where = filter_texts(params["where"]);
    query.limit = parse_number<std::int64_t>(params["limit"].text());
    model_.saved_queries.push_back(std::move(query));
  }

  Model finish(std::string origin) && {
    for (const auto& [name, measure] : measures_) {
      if (!measure.first["create_metric"].is_true() ||
          std::ranges::count(model_.metrics, name, &Metric::name) > 0)
        continue;
      Metric metric{read_definition(measure.first)};
      read_measure(measure.first, metric);
      model_.metrics.push_back(std::move(metric));
    }
    model_.format = Model::Format::kDbt;
    model_.origin = std::move(origin);
    model_.link_inputs();
    model_.check_references();
    for (Metric& metric : model_.metrics) {
      const bool needs_simple =
          metric.kind == Metric::Kind::kCumulative || metric.kind == Metric::Kind::kConversion;
      for (const Input& input : metric.inputs) {
        if (needs_simple &&
            (model_.metrics[input.metric].kind != Metric::Kind::kAggregate || input.shift.is_set()))
          metric.unsupported = "an input that is no plain simple metric";
      }
    }
    model_.list_tables();
    model_.index_members();
    return std::move(model_);
  }

 private:
  Spine& add_spine(Spine spine, const Part& part, const std::string& time, Grain grain) {
    spine.name = spine.relation.table;
    spine.place = part.place();
    spine.dimensions.push_back({{.name = time, .place = part.place()},
                                ValueType::kTime,
                                Dimension::Role::kPlain,
                                read_sql(time, part.place()),
                                grain});
    return model_.spines.emplace_back(std::move(spine));
  }

  // `params` is a measure, or the newer form's metric_aggregation_params.
  void read_aggregate(const Part& params, Metric& metric) const {
    const Table& table = model_.tables[metric.table];
    manifest::read_aggregation(params, metric);
    // MetricFlow counts by a sum, which is NULL over no rows.
    if (metric.aggregation == Aggregation::kCount) {
      metric.aggregation = Aggregation::kSum;
      metric.sql =
          metric.sql.text == "*" || metric.sql.text == "1"
              ? read_sql("1", metric.place)
              : manifest::surrounded("CASE WHEN (", metric.sql, ") IS NOT NULL THEN 1 ELSE 0 END");
    }
    const auto require_time = [&](const std::string& name) {
      const Dimension* time = table.dimension(name);
      if (time == nullptr || time->type != ValueType::kTime)
        throw metric.place.fault(metric.name + " needs a time dimension of " + table.name +
                                 ", and \"" + name + "\" is none.");
      return name;
    };
    metric.time = require_time(params["agg_time_dimension"] ? params["agg_time_dimension"].text()
                                                            : table.default_time);
    const Part snapshot = params["non_additive_dimension"];
    if (!snapshot) return;
    metric.snapshot = {require_time(snapshot.required("name")),
                       to_lower(snapshot["window_choice"].text()) == "max",
                       snapshot["window_groupings"].texts()};
    for (const std::string& name : metric.snapshot->entities) {
      if (table.entity(name) == nullptr)
        throw metric.place.fault(table.name + " has no entity " + name + ".");
    }
  }

  // `input` is a measure's name, or an object that has it.
  void read_measure(const Part& input, Metric& metric) const {
    const std::string name = input.value().is_string() ? input.text() : input.required("name");
    const auto found = measures_.find(name);
    if (found == measures_.end())
      throw metric.place.fault(metric.name + " uses the measure " + name +
                               ", which is not defined.");
    metric.table = found->second.second;
    metric.sql = read_expression(found->second.first, name);
    read_aggregate(found->second.first, metric);
    add_filters(input["filter"], metric.filters, metric);
    read_filling(input, metric);
  }

  void read_simple(const Part& params, Metric& metric) const {
    const Part own = params["metric_aggregation_params"];
    if (!own) return read_measure(params["measure"], metric);
    const std::string name = own.required("semantic_model");
    const auto table = std::ranges::find(model_.tables, name, &Table::name);
    if (table == model_.tables.end())
      throw metric.place.fault("There is no semantic model " + name + ".");
    metric.table = table - model_.tables.begin();
    if (params["measure"]) read_measure(params["measure"], metric);
    if (params["measure"] && !params["expr"] && !own["expr"]) return;
    metric.sql = read_expression(own["expr"] ? own : params, metric.name);
    read_aggregate(own, metric);
  }

  Input read_input(const Part& part, Metric& owner) const {
    Input input{part.value().is_string() ? part.text() : part.required("name"), 0,
                part["alias"].text()};
    add_filters(part["filter"], input.filters, owner);
    if (part["offset_to_grain"])
      input.shift = {.unit = read_grain(part["offset_to_grain"]), .is_to_start = true};
    if (!part["offset_window"]) return input;
    if (input.shift.is_set()) owner.unsupported = "offset_window together with offset_to_grain";
    const auto [count, unit] = read_length(part["offset_window"]);
    input.shift.unit = grain_named(unit);
    if (input.shift.unit) {
      input.shift.back = Interval::of(*input.shift.unit, count);
    } else {
      const bool is_plural = spine_with(model_, unit) == nullptr && unit.ends_with('s');
      input.shift = {.custom_grain = unit.substr(0, unit.size() - (is_plural ? 1 : 0)),
                     .custom_count = count};
      if (spine_with(model_, input.shift.custom_grain) == nullptr)
        throw owner.place.fault(owner.name + " has an offset in " + unit +
                                ", which no time spine has.");
    }
    return input;
  }

  // The older form names a measure, which becomes a hidden metric.
  void add_simple_input(const Part& metric, const Part& measure, Metric& owner) {
    if (metric) return owner.inputs.push_back(read_input(metric, owner));
    Metric input{{.name = owner.name + "__input_" + std::to_string(owner.inputs.size() + 1),
                  .place = owner.place,
                  .is_public = false}};
    read_measure(measure, input);
    owner.inputs.push_back({input.name});
    model_.metrics.push_back(std::move(input));
  }

  void read_cumulative(const Part& params, Metric& metric) {
    metric.kind = Metric::Kind::kCumulative;
    const Part own = params["cumulative_type_params"];
    const auto either = [&](std::string_view key) { return own[key] ? own[key] : params[key]; };
    add_simple_input(own["metric"], params["measure"], metric);
    metric.window = Window{.trailing = read_window(either("window"), metric)};
    if (either("grain_to_date")) metric.window->to_date = read_grain(either("grain_to_date"));
    if (metric.window->to_date && metric.window->trailing)
      metric.unsupported = "window together with grain_to_date";
    const std::string period = to_lower(own["period_agg"].text());
    if (period == "last") metric.period_value = Metric::PeriodValue::kLast;
    if (period == "average") metric.period_value = Metric::PeriodValue::kAverage;
    if (!is_one_of(period, {"", "first", "last", "average"}))
      metric.unsupported = "period_agg " + period;
  }

  void read_conversion(const Part& params, Metric& metric) {
    metric.kind = Metric::Kind::kConversion;
    add_simple_input(params["base_metric"], params["base_measure"], metric);
    add_simple_input(params["conversion_metric"], params["conversion_measure"], metric);
    const std::string calculation = to_lower(params["calculation"].text());
    if (!is_one_of(calculation, {"", "conversion_rate", "conversions"}))
      metric.unsupported = "the calculation " + calculation;
    metric.conversion.entity = params.required("entity");
    metric.conversion.window = read_window(params["window"], metric);
    metric.conversion.is_rate = calculation != "conversions";
    if (metric.conversion.is_rate) metric.unit = "fraction";
    for (const Part& property : params["constant_properties"].items()) {
      metric.conversion.equal_properties.emplace_back(property.required("base_property"),
                                                      property.required("conversion_property"));
    }
  }

  void read_composed(const std::string& type, const Part& params, Metric& metric) const {
    metric.kind = type == "ratio" ? Metric::Kind::kRatio : Metric::Kind::kFormula;
    if (type == "ratio") {
      for (const char* key : {"numerator", "denominator"})
        metric.inputs.push_back(read_input(params[key], metric));
    } else if (type == "derived") {
      metric.sql = read_sql(params.required("expr"), metric.place);
      for (const Part& input : params["metrics"].items())
        metric.inputs.push_back(read_input(input, metric));
      if (metric.inputs.empty())
        throw metric.place.fault(metric.name + " is derived from no metric.");
    } else {
      metric.unsupported = "the metric type " + abbreviate(type);
    }
  }

  Model model_;
  std::map<std::string, std::pair<Part, std::size_t>> measures_;  // With their tables.
};

}  // namespace

Model load(watched_files::Artifact file) {
  std::map<std::string, std::vector<Part>, std::less<>> parts;
  manifest::PartReader reader(file);
  watched_files::JsonCursor::read(file, [&](watched_files::JsonCursor root) {
    root.members([&](std::string_view key, watched_files::JsonCursor value) {
      std::vector<Part>& own = parts[std::string(key)];
      if (key == "project_configuration") own.push_back(reader.read(value));
      if (is_one_of(key, {"semantic_models", "metrics", "saved_queries"}))
        value.items([&](watched_files::JsonCursor item) { own.push_back(reader.read(item)); });
    });
  });
  if (parts["semantic_models"].empty() && !parts["metrics"].empty())
    throw file.fault("it has metrics and no semantic models");
  Loader loader;
  for (const Part& part : parts["semantic_models"]) loader.add_semantic_model(part);
  for (const Part& part : parts["project_configuration"]) loader.add_spines(part);
  for (const Part& part : parts["metrics"]) loader.add_metric(part);
  for (const Part& part : parts["saved_queries"]) loader.add_saved_query(part);
  return std::move(loader).finish(file.origin);
}

}  // namespace assay::semantic::dbt
