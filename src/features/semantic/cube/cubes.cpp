#include <fmt/core.h>

#include "base/calendar/dates.h"
#include "base/nearest.h"
#include "base/text.h"
#include "features/semantic/cube/definitions.h"
#include "features/semantic/cube/filter_params.h"
#include "features/semantic/cube/units.h"

namespace assay::semantic::cube {
namespace {

void mark_unsupported(Definition& definition, const std::string& feature) {
  if (definition.unsupported.empty()) definition.unsupported = feature;
}

Fragment scan_sql(std::string_view sql, const Place& place) {
  try {
    Fragment fragment = Fragment::scan(sql, Fragment::Braces::kSingle);
    if (fragment.empty()) throw Error(ErrorCode::kInvalidArgument, "The SQL is empty.");
    read_filter_params(fragment);
    return fragment;
  } catch (const Error& error) {
    throw place.fault(error.what());
  }
}

Fragment sql_of(const Node& owner, std::string_view key = "sql") {
  const std::string& sql = owner.required(key);
  return scan_sql(sql, owner[key].place);
}

// Cube takes a lone name for a column of the cube, even when it is also a keyword.
Fragment member_sql(const Node& owner) {
  Fragment sql = sql_of(owner);
  if (sql.is_name() && !is_one_of(to_lower(sql.text), {"true", "false", "null"}) &&
      !to_lower(sql.text).starts_with("current_t") && to_lower(sql.text) != "current_date")
    sql.pieces[0] = {Piece::Kind::kBraces, "CUBE", sql.pieces[0].text};
  return sql;
}

Interval interval_of(const Node& node) {
  const auto interval = Interval::parse(node.text());
  if (!interval) throw node.place.fault(node.key + " must be a length of time, such as 7 day.");
  return *interval;
}

std::optional<ValueType> type_named(std::string_view name) {
  for (const ValueType type :
       {ValueType::kString, ValueType::kNumber, ValueType::kBoolean, ValueType::kTime}) {
    if (name == name_of(type)) return type;
  }
  return std::nullopt;
}

void append(Fragment& whole, const Fragment& part) {
  whole.pieces.insert(whole.pieces.end(), part.pieces.begin(), part.pieces.end());
  whole.text += part.text;
}

void append(Fragment& whole, const std::string& text) {
  append(whole, Fragment{text, {{.text = text}}});
}

void append_label(Fragment& whole, const Node& label) {
  if (label.kind == Node::Kind::kMap) return append(whole, sql_of(label));
  whole.pieces.push_back({Piece::Kind::kLiteral, label.text()});
  whole.text += "'" + label.text() + "'";
}

Fragment case_sql(const Node& cases) {
  Fragment sql;
  append(sql, "CASE");
  if (cases["when"].items().empty()) throw cases.place.fault("case needs a list under when.");
  for (const Node& when : cases["when"].items()) {
    append(sql, " WHEN ");
    append(sql, sql_of(when));
    append(sql, " THEN ");
    append_label(sql, when["label"]);
  }
  if (cases["else"]) {
    append(sql, " ELSE ");
    append_label(sql, cases["else"]["label"]);
  }
  append(sql, " END");
  return sql;
}

Fragment geo_sql(const Node& node) {
  Fragment sql;
  for (const char* key : {"latitude", "longitude"}) {
    append(sql, sql.empty() ? "CAST(" : ") || ',' || CAST(");
    append(sql, sql_of(node[key]));
    append(sql, Fragment{" AS text", {{.text = " AS "}, {Piece::Kind::kType, "text"}}});
  }
  append(sql, ")");
  return sql;
}

void add_granularity(const Node& node, Dimension& dimension) {
  const Definition own = read_definition(node, {"interval", "offset", "origin"});
  if (!own.unsupported.empty())
    return mark_unsupported(dimension, own.unsupported + " in a granularity");
  node.required("interval");
  Granularity granularity{own.name, interval_of(node["interval"])};
  const Interval length = granularity.length;
  if (length.months < 0 || length.microseconds < 0 ||
      (length.months == 0) == (length.microseconds == 0) || !length.is_whole(Grain::kSecond))
    return mark_unsupported(dimension, "the interval " + node["interval"].text());
  if (node["offset"]) granularity.offset = interval_of(node["offset"]);
  granularity.origin = node["origin"].text();
  if (node["origin"] && (node["offset"] || !parse_date(granularity.origin, {})))
    throw node["origin"].place.fault("origin must be an ISO date, and cannot go with an offset.");
  dimension.granularities.push_back(std::move(granularity));
}

Window read_window(const Node& node, Metric& metric) {
  Window window;
  const std::string type = snake_case(node["type"].text());
  if (type.ends_with("to_date")) {
    window.to_date =
        grain_named(type == "to_date" ? node.required("granularity") : split(type, '_').front());
    if (!window.to_date) mark_unsupported(metric, "a to_date window of a custom granularity");
    return window;
  }
  for (const Node& entry : node.children) {
    if (entry.key == "offset" && is_one_of(entry.text(), {"start", "end"})) {
      window.is_from_start = entry.text() == "start";
    } else if (is_one_of(entry.key, {"trailing", "leading"})) {
      auto& side = entry.key == "trailing" ? window.trailing : window.leading;
      side = entry.text() == "unbounded" ? std::nullopt : std::optional(interval_of(entry));
      for (const std::string& word : split(entry.text(), ' '))
        window.unit = std::min(window.unit, grain_named(word).value_or(window.unit));
    } else if (entry.key != "type" || type != "fixed") {
      mark_unsupported(metric, fmt::format("the rolling window's {}: {}", entry.key, entry.scalar));
    }
  }
  return window;
}

Shift read_shift(const Node& node, Metric& metric) {
  if (!node["interval"] || node["name"]) {
    mark_unsupported(metric, "a named time_shift");
    return {};
  }
  if (!is_one_of(node.required("type"), {"prior", "next"}))
    throw node.place.fault("A time_shift's type must be prior or next.");
  const Interval length = interval_of(node["interval"]);
  return {.back = node["type"].text() == "prior" ? length : -length,
          .dimension = replace_all(replace_all(node["time_dimension"].text(), "{", ""), "}", "")};
}

void read_aggregation(const Node& node, Metric& metric) {
  const std::string type = snake_case(node.required("type"));
  const std::map<std::string_view, Aggregation> aggregations = {
      {"count", Aggregation::kCount},
      {"count_distinct", Aggregation::kCountDistinct},
      {"count_distinct_approx", Aggregation::kCountDistinct},
      {"sum", Aggregation::kSum},
      {"running_total", Aggregation::kSum},
      {"avg", Aggregation::kAverage},
      {"min", Aggregation::kMin},
      {"max", Aggregation::kMax}};
  if (const auto found = aggregations.find(type); found != aggregations.end()) {
    metric.aggregation = found->second;
    if (type == "running_total") metric.window = Window{.trailing = std::nullopt};
  } else if (const auto value_type = type_named(type == "number_agg" ? "number" : type)) {
    metric.kind = Metric::Kind::kFormula;
    metric.type = *value_type;
  } else if (type == "rank") {
    metric.stage.kind = Stage::Kind::kRank;
  } else {
    throw node["type"].place.fault(
        "A measure's type must be count, count_distinct, count_distinct_approx, sum, avg, min, "
        "max, "
        "number, string, time or boolean.");
  }
}

// A row without a value ranks last, whichever way the others go.
Fragment rank_order(const Node& measure) {
  Fragment sql;
  for (const Node& key : measure["order_by"].items()) {
    if (!sql.empty()) append(sql, ", ");
    append(sql, sql_of(key));
    const std::string way = to_lower(key["dir"].text());
    if (!is_one_of(way, {"", "asc", "desc"})) throw key.place.fault("dir must be asc or desc.");
    if (way == "desc") append(sql, " DESC NULLS LAST");
  }
  if (sql.empty()) throw measure.place.fault("A rank needs a list under order_by.");
  return sql;
}

Fragment dimension_list(const Node& list) {
  Fragment names;
  for (const Node& item : list.items()) {
    const std::string name = replace_all(replace_all(item.text(), "{", ""), "}", "");
    names.text += (names.empty() ? "" : ", ") + name;
    names.pieces.push_back({Piece::Kind::kBraces, name});
  }
  return names;
}

// A formula that keeps the query's groups needs no stage of its own.
void read_stage(const Node& node, Metric& metric) {
  Stage& stage = metric.stage;
  if (node["group_by"]) stage.group_by = dimension_list(node["group_by"]);
  stage.reduce_by = dimension_list(node["reduce_by"]);
  stage.add_group_by = dimension_list(node["add_group_by"]);
  const bool is_formula = metric.kind == Metric::Kind::kFormula;
  if (is_formula) stage.kind = Stage::Kind::kFormula;
  const bool needs_stage = stage.group_by || !stage.reduce_by.empty() ||
                           !stage.add_group_by.empty() || stage.kind == Stage::Kind::kRank ||
                           (!is_formula && !metric.shifts.empty());
  const bool is_multi_stage = node["multi_stage"].truth();
  if (needs_stage && !is_multi_stage)
    throw node.place.fault(metric.name + " needs multi_stage: true.");
  if (node["order_by"] && stage.kind != Stage::Kind::kRank)
    mark_unsupported(metric, "order_by on a measure that is no rank");
  if (needs_stage || (is_multi_stage && !is_formula)) metric.kind = Metric::Kind::kStaged;
}

Join read_join(const Node& node) {
  Join join{read_definition(node, {"sql", "relationship"})};
  join.condition = sql_of(node);
  const std::string kind = snake_case(node.required("relationship"));
  join.repeats_own_rows = is_one_of(kind, {"one_to_many", "has_many"});
  join.repeats_target_rows = is_one_of(kind, {"many_to_one", "belongs_to"});
  if (!join.repeats_own_rows && !join.repeats_target_rows &&
      !is_one_of(kind, {"one_to_one", "has_one"})) {
    throw node["relationship"].place.fault(
        "relationship must be one_to_one, one_to_many or many_to_one.");
  }
  return join;
}

Dimension read_segment(const Node& node) {
  return {read_definition(node, {"sql", "aliases"}), ValueType::kBoolean, Dimension::Role::kSegment,
          member_sql(node)};
}

Table read_table(const Node& cube) {
  Table table{read_definition(
      cube,
      {"sql", "sql_table", "sql_alias", "extends", "data_source", "joins", "dimensions", "measures",
       "segments", "pre_aggregations", "refresh_key", "hierarchies", "rewrite_queries"})};
  if (static_cast<bool>(cube["sql"]) == static_cast<bool>(cube["sql_table"]))
    throw cube.place.fault("The cube " + table.name + " needs either sql_table or sql.");
  table.is_select = static_cast<bool>(cube["sql"]);
  table.sql = sql_of(cube, table.is_select ? "sql" : "sql_table");
  if (!table.is_select) table.relation = relation_named(table.sql.text);
  table.alias = snake_case(cube["sql_alias"] ? cube["sql_alias"].text() : table.name);
  if (cube["data_source"].text() != "default") table.source = cube["data_source"].text();
  for (const Node& hierarchy : cube["hierarchies"].children) {
    if (hierarchy.kind != Node::Kind::kMap) continue;
    auto& levels = table.hierarchies[std::string(hierarchy.peek("name"))];
    for (const Node& level : hierarchy["levels"].children)
      levels.push_back(replace_all(replace_all(level.scalar, "{", ""), "}", ""));
  }
  return table;
}

// Also with a slip in it. To leave out a part of the key would change the totals.
bool may_be_key(const Node& dimension) {
  return std::ranges::any_of(dimension.children, [](const Node& entry) {
    return edit_distance(entry.key, "primary_key") <= 2 && entry &&
           to_lower(entry.scalar) != "false";
  });
}

// Reads the members of a cube, or its joins. Of two that have one name, the first is kept and
// disabled.
class PartReader {
 public:
  PartReader(Model& model, std::string twice) : model_(model), twice_(std::move(twice)) {}

  void expect(std::span<const Node> nodes) {
    for (const Node& node : nodes) namesakes_[node.peek("name")].push_back(&node);
  }

  const std::vector<const Node*>& namesakes(const Node& node) const {
    return namesakes_.at(node.peek("name"));
  }

  template <class Part>
  std::optional<Part> read(const Node& node, Part (*reader)(const Node&)) {
    const std::vector<const Node*>& all = namesakes(node);
    Part part = read_or_disable(model_, node, reader);
    if (all.front() != &node) return std::nullopt;
    for (const Node* other : std::span(all).subspan(1)) {
      if (!part.name.empty()) disable(model_, part, other->place.fault(twice_ + part.name + "."));
    }
    return part;
  }

 private:
  Model& model_;
  std::string twice_;
  std::map<std::string_view, std::vector<const Node*>> namesakes_;
};

void add_members(Model& model, const Node& cube, Table& table) {
  const auto dimensions = items_of(model, cube, "dimensions", table);
  const auto segments = items_of(model, cube, "segments", table);
  const auto measures = items_of(model, cube, "measures", table);
  PartReader reader(model, "Two members are named " + table.name + ".");
  for (const auto nodes : {dimensions, segments, measures}) reader.expect(nodes);
  for (const Node& node : dimensions) {
    auto dimension = reader.read(node, read_dimension);
    if (!dimension) continue;
    if (std::ranges::any_of(reader.namesakes(node),
                            [](const Node* each) { return may_be_key(*each); }))
      dimension->role = Dimension::Role::kKey;
    if (dimension->is_faulty)
      dimension->type = type_named(node.peek("type")).value_or(ValueType::kUnknown);
    dimension->is_hidden_as_key = dimension->role == Dimension::Role::kKey &&
                                  dimension->is_public && node.peek("public").empty() &&
                                  node.peek("shown").empty();
    if (dimension->is_hidden_as_key) dimension->is_public = false;
    table.dimensions.push_back(std::move(*dimension));
  }
  for (const Node& node : segments) {
    auto segment = reader.read(node, read_segment);
    if (!segment) continue;
    segment->role = Dimension::Role::kSegment;
    table.dimensions.push_back(std::move(*segment));
  }
  for (const Node& node : measures) {
    auto metric = reader.read(node, read_measure);
    if (!metric) continue;
    metric->table = model.tables.size();
    if (metric->label.empty()) metric->label = title_of(metric->name);
    metric->name.insert(0, table.name + ".");
    model.metrics.push_back(std::move(*metric));
  }
}

}  // namespace

Definition read_definition(const Node& node, std::initializer_list<std::string_view> keys) {
  for (const Node& entry : node.children) {
    // A fault in an item of these lists is that item's own.
    if (entry.kind != Node::Kind::kList ||
        !is_one_of(entry.key,
                   {"joins", "dimensions", "measures", "segments", "cubes", "pre_aggregations"}))
      entry.check();
  }
  Definition definition{node.required("name"), node["title"].text(),
                        std::string(trim(node["description"].text()))};
  definition.place = node.place;
  definition.unit = read_unit(node);
  if (!sql::is_plain_name(definition.name))
    throw node.place.fault("A name must be letters, digits and _, and " +
                           abbreviate(definition.name) + " is not.");
  definition.is_public = node["public"].truth(node["shown"].truth(node["visible"].truth(true)));
  if (node["meta"].kind == Node::Kind::kMap) {
    for (const char* key : {"ai_context", "agent_note", "agent_notes"}) {
      if (definition.note.empty()) definition.note = trim(node["meta"][key].scalar);
    }
  }
  for (const Node& entry : node.children) {
    const bool is_common = is_one_of(
        entry.key, {"name", "title", "description", "public", "shown", "visible", "meta"});
    if (!entry || is_common || is_one_of(entry.key, keys)) continue;
    const auto* meant = std::ranges::find_if(
        keys, [&](std::string_view key) { return edit_distance(key, entry.key) == 1; });
    mark_unsupported(definition,
                     entry.key + (meant == keys.end() ? "" : fmt::format(" (perhaps {})", *meant)));
  }
  return definition;
}

std::string title_of(std::string_view name) {
  std::vector<std::string> words = split(snake_case(name), '_');
  std::erase(words, "");
  for (std::string& word : words) word = to_upper(word.substr(0, 1)) + word.substr(1);
  return join(words, " ");
}

Dimension read_dimension(const Node& node) {
  Dimension dimension{read_definition(
      node,
      {"sql", "type", "format", "primary_key", "case", "sub_query",
       "propagate_filters_to_sub_query", "granularities", "latitude", "longitude", "order",
       "suggest_filter_values", "enable_suggestions", "currency", "key", "aliases", "links"})};
  const std::string& type = node.required("type");
  if (node["primary_key"].truth()) dimension.role = Dimension::Role::kKey;
  dimension.is_sub_query = node["sub_query"].truth();
  dimension.takes_filters = node["propagate_filters_to_sub_query"].truth();
  dimension.type = type_named(type).value_or(ValueType::kString);
  if (type == "switch" || node["case"]["switch"]) mark_unsupported(dimension, "switch");
  if (!type_named(type) && type != "geo" && type != "switch")
    throw node["type"].place.fault(
        "A dimension's type must be string, number, boolean, time or geo.");
  if (!dimension.unsupported.empty()) return dimension;
  dimension.sql = type == "geo"  ? geo_sql(node)
                  : node["case"] ? case_sql(node["case"])
                                 : member_sql(node);
  for (const Node& granularity : node["granularities"].items())
    add_granularity(granularity, dimension);
  return dimension;
}

Metric read_measure(const Node& node) {
  Metric metric{read_definition(
      node, {"sql", "type", "format", "filters", "rolling_window", "drill_members", "multi_stage",
             "time_shift", "currency", "cumulative", "aliases", "drill_filters",
             "drill_member_references", "group_by", "reduce_by", "add_group_by", "order_by"})};
  if (node["meta"].kind == Node::Kind::kMap) {
    const Node& synonyms = node["meta"]["synonyms"];
    for (const Node& each : synonyms.children) metric.synonyms.push_back(each.scalar);
    metric.synonyms.push_back(synonyms.scalar);
    std::erase(metric.synonyms, "");
  }
  read_aggregation(node, metric);
  if (!metric.unsupported.empty()) return metric;
  if (metric.kind == Metric::Kind::kFormula &&
      to_lower(replace_all(node["sql"].text(), " ", "")) == "count(*)") {
    metric.kind = Metric::Kind::kAggregate;
    metric.aggregation = Aggregation::kCount;
  }
  const bool counts_rows =
      metric.kind == Metric::Kind::kAggregate && metric.aggregation == Aggregation::kCount &&
      (!node["sql"] || node["sql"].text() == "*" || node["type"].text() == "number");
  if (metric.stage.kind == Stage::Kind::kRank) {
    metric.sql = rank_order(node);
  } else if (!counts_rows) {
    metric.sql = member_sql(node);
  }
  for (const Node& filter : node["filters"].items()) metric.filters.push_back(sql_of(filter));
  if (node["rolling_window"]) metric.window = read_window(node["rolling_window"], metric);
  for (const Node& shift : node["time_shift"].items())
    metric.shifts.push_back(read_shift(shift, metric));
  if (metric.kind == Metric::Kind::kFormula && (metric.window || !metric.filters.empty()))
    mark_unsupported(metric, (metric.window ? "rolling_window" : "filters") +
                                 std::string(" on a calculated measure"));
  read_stage(node, metric);
  return metric;
}

void add_cube(Model& model, const Node& cube) {
  Table table = read_or_disable(model, cube, read_table);
  const auto joins = items_of(model, cube, "joins", table);
  PartReader reader(model, table.name + " has two joins to ");
  reader.expect(joins);
  for (const Node& node : joins) {
    if (auto join = reader.read(node, read_join)) table.joins.push_back(std::move(*join));
  }
  add_members(model, cube, table);
  if (table.is_faulty) model.faults.push_back({fault_of(table), {table.name + "."}});
  model.table_positions.emplace(table.name, model.tables.size());
  model.tables.push_back(std::move(table));
  add_pre_aggregations(model, cube);
}

}  // namespace assay::semantic::cube
