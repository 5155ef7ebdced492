#include <fmt/core.h>

#include "features/semantic/dbt/table_rows.h"
#include "features/semantic/dbt/timing.h"

namespace assay::semantic::dbt {
namespace {

constexpr const char* kEvent = "_event";

// The columns that a base event and its conversion are matched on.
struct Side {
  std::string name(std::string_view what) const { return prefix + std::string(what); }

  std::string prefix;
  const Metric& metric;
  const Table& table;
};

TableRows read_side(Context& context, const Metric& owner, const Side& side,
                    const Names& properties) {
  TableRows source(context, side.table, side.table.dimension(side.metric.time));
  source.give(side.name("time"), side.table.dimension(side.metric.time)->sql,
              finest_grain(context.model, owner));
  for (std::size_t at = 0; at < properties.size(); ++at) {
    const Entity* entity = side.table.entity(properties[at]);
    const Dimension* dimension = side.table.dimension(properties[at]);
    if (entity == nullptr && dimension == nullptr) {
      context.faults.reject(fmt::format("{} matches on {}, which {} lacks ({}).", owner.name,
                                        properties[at], side.table.name, owner.place.text()));
    }
    const bool is_time = entity == nullptr && dimension->type == ValueType::kTime;
    source.give(side.name(std::to_string(at)), entity != nullptr ? entity->sql : dimension->sql,
                is_time ? std::optional(dimension->grain) : std::nullopt);
  }
  return source;
}

// Each conversion once, with the groups of the latest base event that it follows.
Relation attributed(Context& context, const Metric& metric, const Ask& base_ask,
                    const Ask& converting_ask, const Frame& frame) {
  const Model& model = context.model;
  const Side base{"_base_", *base_ask.metric, model.tables[base_ask.metric->table]};
  const Side converting{"_then_", *converting_ask.metric,
                        model.tables[converting_ask.metric->table]};
  Names base_properties = {metric.conversion.entity};
  Names converting_properties = base_properties;
  for (const auto& [first, second] : metric.conversion.equal_properties) {
    base_properties.push_back(first);
    converting_properties.push_back(second);
  }

  const Conditions base_filters = context.bind(base.metric.filters, base.metric) + base_ask.filters;
  TableRows base_rows = read_side(context, metric, base, base_properties);
  for (const Item& group : frame.groups) base_rows.need(group);
  base_rows.need(base_filters);
  const Relation starts = base_rows.join(base_rows.read(frame.span));

  const Conditions own_filters =
      context.bind(converting.metric.filters, converting.metric) + converting_ask.filters;
  TableRows source = read_side(context, metric, converting, converting_properties);
  source.give(converting_ask.column, converting.metric.sql);
  source.need(own_filters);
  const Relation all = source.join(source.read({}));
  Select numbering{all.outputs({converting_ask.column, converting.name("time")}),
                   all.from(),
                   {},
                   sql_of(own_filters, all)};
  for (std::size_t at = 0; at < base_properties.size(); ++at)
    numbering.outputs.push_back(all.outputs({converting.name(std::to_string(at))}).front());
  numbering.outputs.push_back({kEvent, over(call("row_number", {}), {}, {})});
  const Relation events =
      context.planner.add("events", "Number the conversions.", std::move(numbering));

  const Expr start = starts[base.name("time")];
  const Expr time = events[converting.name("time")];
  std::vector<Expr> matches;
  matches.reserve(base_properties.size());
  for (std::size_t at = 0; at < base_properties.size(); ++at)
    matches.push_back(infix(starts[base.name(std::to_string(at))], "=",
                            events[converting.name(std::to_string(at))]));
  Select pairing{starts.outputs(frame.keys()), starts.from(), {}, sql_of(base_filters, starts)};
  pairing.conditions.push_back(infix(start, "<=", time));
  if (metric.conversion.window)
    pairing.conditions.push_back(infix(start, ">", moved(time, -*metric.conversion.window)));
  pairing.outputs.insert(pairing.outputs.end(),
                         {{base.name("time"), start},
                          {kEvent, events[kEvent]},
                          {converting_ask.column, events[converting_ask.column]}});
  pairing.joins.push_back({JoinClause::Kind::kInner, events.from(), all_of(std::move(matches))});
  const Relation pairs = context.planner.add(
      "pairs", "Pair each conversion with the base events before it.", std::move(pairing));

  // MetricFlow leaves a tie to chance.
  std::vector<SortKey> latest = {{pairs[base.name("time")], true}};
  for (const std::string& key : frame.keys()) latest.push_back({pairs[key]});
  return context.planner.first_of_each("Credit each conversion to the latest of those.", pairs,
                                       {kEvent}, latest, Planner::Ties::kBreak);
}

}  // namespace

Totals evaluate_conversion(Context& context, const Ask& ask, const Frame& frame) {
  const Metric& metric = *ask.metric;
  std::vector<Ask> sides;
  for (const Input& input : metric.inputs) {
    const Metric& simple = context.model.metrics[input.metric];
    if (simple.snapshot)
      context.faults.reject(metric.name +
                            " converts a semi-additive metric, which assay does not support.");
    sides.push_back({&simple, context.planner.fresh("_total_" + simple.name),
                     context.bind(input.filters, simple)});
  }
  Ask& base = sides[0];
  const Ask& converting = sides[1];
  base.filters = base.filters + context.bind(metric.filters, metric) + ask.filters;

  const Relation starts = evaluate_simple(context, {&base, 1}, frame);
  const Relation events = attributed(context, metric, base, converting, frame);
  Relation conversions = context.planner.aggregate(
      "conversions", events, frame.keys(),
      {{converting.column, aggregate(converting.metric->aggregation, events[converting.column],
                                     converting.metric->fraction)}});
  context.planner.note_totals(conversions);
  const Timing timing(context.model, *base.metric, frame, base.filters);
  if (converting.metric->fills_periods && !timing.groups.empty())
    conversions = timing.align(context, conversions, {}, /*keeps_all=*/true, frame.span);

  const Totals both =
      context.planner.merge({{starts, starts.outputs({base.column})},
                             {conversions, conversions.outputs({converting.column})}},
                            frame.keys());
  Expr value = filled(both.values[1].value, *converting.metric);
  if (metric.conversion.is_rate)
    value = ratio(std::move(value), filled(both.values[0].value, *base.metric));
  return {both.relation, {{ask.column, std::move(value)}}};
}

}  // namespace assay::semantic::dbt
