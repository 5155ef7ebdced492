#include <fmt/core.h>

#include "base/text.h"
#include "features/semantic/dbt/table_rows.h"
#include "features/semantic/dbt/timing.h"
#include "features/semantic/plan/formula.h"

namespace assay::semantic::dbt {
namespace {

// Whether two simple metrics can be aggregated from the same rows.
bool share_rows(const Ask& a, const Ask& b) {
  const Metric& first = *a.metric;
  const Metric& second = *b.metric;
  return first.table == second.table && first.time == second.time && a.shift == b.shift &&
         first.snapshot == second.snapshot && first.fills_periods == second.fills_periods &&
         (first.filters.empty() || first.default_grain == second.default_grain) &&
         std::ranges::equal(first.filters, second.filters, {}, &Fragment::text, &Fragment::text) &&
         std::ranges::equal(a.filters, b.filters, {}, &Condition::signature, &Condition::signature);
}

void require_time(Context& context, const Metric& metric, const Frame& frame,
                  std::string_view cause) {
  const auto is_time = [&](const Item& item) { return is_own_time(context.model, item, metric); };
  if (std::ranges::none_of(frame.groups, is_time))
    context.faults.reject(
        fmt::format("{} {}, so it must be grouped by metric_time.", metric.name, cause));
}

void refuse_date_parts(Context& context, const Metric& metric, const Frame& frame,
                       std::string_view cause) {
  for (const Item& group : frame.groups) {
    if (!group.part.empty())
      context.faults.reject(
          fmt::format("{} {}, so it cannot be grouped by {}.", metric.name, cause, group.name()));
  }
}

Totals evaluate_cumulative(Context& context, const Ask& ask, const Frame& frame) {
  const Metric& metric = *ask.metric;
  const Input& input = metric.inputs.front();
  const Metric& simple = context.model.metrics[input.metric];
  if (!simple.unsupported.empty())
    context.faults.reject(refusal_of(simple), ErrorCode::kNotAllowed);
  if (metric.window->trailing || metric.window->to_date)
    require_time(context, metric, frame, "has a window");
  refuse_date_parts(context, metric, frame, "is cumulative");

  const Item finest = Item::metric_time(finest_grain(context.model, metric));
  const Items times = Timing(context.model, metric, frame, {}).groups;
  const bool is_coarser = !times.empty() && (!times.front().has_standard_grain() ||
                                             times.front().grain != finest.grain);
  Frame fine = frame;
  if (is_coarser) fine.groups.push_back(finest);
  const Ask inner{
      &simple, ask.column,
      context.bind(input.filters, simple) + context.bind(metric.filters, metric) + ask.filters,
      ask.shift};
  Relation totals = evaluate_simple(context, {&inner, 1}, fine, &*metric.window);
  if (is_coarser && metric.period_value == Metric::PeriodValue::kAverage) {
    totals = context.planner.aggregate(
        "averages", totals, frame.keys(),
        {{ask.column,
          aggregate(Aggregation::kAverage, filled(filled(totals[ask.column], simple), metric))}});
  } else if (is_coarser) {
    const bool takes_last = metric.period_value == Metric::PeriodValue::kLast;
    totals = context.planner.first_of_each(
        fmt::format("Take each period's {} value.", takes_last ? "last" : "first"), totals,
        frame.keys(), {{totals[finest.column()], takes_last}}, Planner::Ties::kBreak);
  }
  return {totals, {{ask.column, filled(totals[ask.column], simple)}}};
}

// Nothing unless one offset does what both do.
std::optional<Shift> combined(const Shift& outer, const Shift& inner) {
  if (!outer.is_set() || !inner.is_set()) return outer.is_set() ? outer : inner;
  const auto is_fixed = [](const Shift& shift) {
    return shift.unit && !shift.is_to_start && shift.back.months == 0;
  };
  if (!is_fixed(outer) || !is_fixed(inner)) return std::nullopt;
  return Shift{{0, outer.back.microseconds + inner.back.microseconds},
               std::min(outer.unit, inner.unit)};
}

// An offset in `ask` is passed on to each input.
Totals evaluate_composed(Context& context, const Ask& ask, const Frame& frame) {
  const Metric& metric = *ask.metric;
  const Conditions shared = context.bind(metric.filters, metric) + ask.filters;
  std::vector<Ask> inputs;
  for (const Input& input : metric.inputs) {
    if (input.shift.is_set()) require_time(context, metric, frame, "has an offset");
    if (input.shift.is_to_start)
      refuse_date_parts(context, metric, frame, "has an offset to a grain");
    const Metric& part = context.model.metrics[input.metric];
    // A bare metric_time in such a filter has the outer metric's grain.
    Metric scope = part;
    scope.default_grain = default_grain(context.model, std::array{&metric});
    inputs.push_back({&part, context.planner.fresh("_total_" + name_in_formula(input)),
                      context.bind(input.filters, scope) + shared,
                      combined(ask.shift, input.shift).value()});
  }
  Totals totals = evaluate(context, inputs, frame);
  std::vector<Expr> values;
  values.reserve(totals.values.size());
  for (Output& each : totals.values) values.push_back(std::move(each.value));
  return {totals.relation, {{ask.column, combine_inputs(metric, std::move(values))}}};
}

Relation shifted_by_custom_grain(Context& context, const Relation& totals, const Ask& ask,
                                 const Timing& timing, const Frame& frame) {
  const bool by_whole_periods = timing.is_in_grain_of(ask.shift);
  const Item day = Item::metric_time(
      spine_with(context.model, ask.shift.custom_grain)->dimensions.front().grain);
  const auto is_standard = [](const Item& item) { return item.custom_grain.empty(); };
  Items times = timing.groups;
  for (const Condition* filter : timing.on_time_alone)
    times.insert(times.end(), filter->items.begin(), filter->items.end());
  const bool by_days = std::ranges::all_of(times, is_standard) &&
                       timing.groups.front().has_standard_grain() &&
                       timing.groups.front().grain == day.grain;
  if (!by_days && !(by_whole_periods && timing.on_time_alone.empty())) {
    context.faults.reject(
        fmt::format("{} is offset by {}, so it can be grouped by {} or, without a filter on time, "
                    "by that grain.",
                    ask.metric->name, ask.shift.custom_grain, day.name()));
  }
  Items needed = {day};
  std::ranges::copy_if(times, std::back_inserter(needed),
                       [&](const Item& item) { return !contains(needed, item); });
  const Relation all = shifted_periods(context, ask.shift, needed, by_whole_periods);
  const std::string source = by_days ? kSourceTime : kSourcePeriod;
  Select select{
      all.outputs(Frame{timing.groups}.keys()), all.from(), {}, sql_of(timing.on_time_alone, all)};
  select.outputs.push_back({source, all[source]});
  select.conditions.push_back(within(all[day.column()], frame.span));
  select.is_distinct = true;
  const Relation periods = context.planner.note_calendar(
      context.planner.add("periods", "List the periods.", std::move(select)));
  return context.planner.pair_up(
      "Give each period the totals of the one that its offset leads to.", periods, totals,
      JoinClause::Kind::kInner,
      infix(periods[source], "=", totals[timing.groups.front().column()]));
}

// An offset on a metric that is made of others moves its totals. The filters on time and the range
// then choose among the periods moved to, and the other filters choose the rows.
Totals evaluate_shifted(Context& context, const Ask& ask, const Frame& frame) {
  const Timing timing(context.model, *ask.metric, frame, ask.filters);
  const bool is_custom = !ask.shift.custom_grain.empty();
  if (!is_custom && !timing.shifts_whole_periods(ask.shift)) {
    const auto takes_it = [&](const Input& input) {
      return combined(ask.shift, input.shift).has_value();
    };
    if (!ask.shift.is_to_start && ask.metric->kind != Metric::Kind::kConversion &&
        std::ranges::all_of(ask.metric->inputs, takes_it))
      return evaluate_composed(context, ask, frame);
    context.faults.reject(
        fmt::format("{} is itself derived, and has an offset that is no whole number of {}. Group "
                    "by a finer grain.",
                    ask.metric->name, timing.groups.front().name()));
  }
  if (on_groups(timing.on_time_and_more, frame).size() != timing.on_time_and_more.size())
    context.faults.reject(
        ask.metric->name +
        " has an offset, so give its time and its other dimensions separate filters.");
  const Ask plain{ask.metric, ask.column, timing.on_others};
  const Totals totals = evaluate(context, {&plain, 1}, {frame.groups});
  Select select{totals.relation.outputs(frame.keys()), totals.relation.from()};
  select.outputs.push_back(totals.values.front());
  Relation rows =
      context.planner.add(ask.metric->name, "Compute " + ask.metric->name + ".", std::move(select));
  rows = is_custom ? shifted_by_custom_grain(context, rows, ask, timing, frame)
                   : timing.align(context, rows, ask.shift, /*keeps_all=*/false, frame.span);
  if (!timing.on_time_and_more.empty()) {
    rows = context.planner.add(
        "filtered", "Apply the filters to these periods.",
        {rows.outputs(rows.columns), rows.from(), {}, sql_of(timing.on_time_and_more, rows)});
  }
  return {rows, rows.outputs({ask.column})};
}

Totals evaluate_one(Context& context, const Ask& ask, const Frame& frame) {
  if (ask.metric->kind == Metric::Kind::kCumulative)
    return evaluate_cumulative(context, ask, frame);
  if (ask.shift.is_set()) return evaluate_shifted(context, ask, frame);
  if (ask.metric->kind != Metric::Kind::kConversion) return evaluate_composed(context, ask, frame);
  for (const Input& input : ask.metric->inputs) {
    const Metric& simple = context.model.metrics[input.metric];
    if (!simple.unsupported.empty())
      context.faults.reject(refusal_of(simple), ErrorCode::kNotAllowed);
  }
  return evaluate_conversion(context, ask, frame);
}

}  // namespace

Totals evaluate(Context& context, std::span<const Ask> asks, const Frame& frame) {
  std::vector<std::vector<Ask>> batches;
  std::vector<Totals> parts;
  for (const Ask& ask : asks) {
    if (!ask.metric->unsupported.empty())
      context.faults.reject(refusal_of(*ask.metric), ErrorCode::kNotAllowed);
    if (ask.metric->kind != Metric::Kind::kAggregate) {
      parts.push_back(evaluate_one(context, ask, frame));
      continue;
    }
    const auto batch = std::ranges::find_if(
        batches, [&](const auto& others) { return share_rows(others.front(), ask); });
    (batch == batches.end() ? batches.emplace_back() : *batch).push_back(ask);
  }
  for (const std::vector<Ask>& batch : batches) {
    const Relation totals = evaluate_simple(context, batch, frame);
    Totals& part = parts.emplace_back(Totals{totals});
    for (const Ask& ask : batch) part.values.push_back({ask.column, totals[ask.column]});
  }
  Totals merged = context.planner.merge(std::move(parts), frame.keys());
  Totals ordered{merged.relation};
  for (const Ask& ask : asks) {
    Output& own = *std::ranges::find(merged.values, ask.column, &Output::name);
    ordered.values.push_back({ask.column, filled(std::move(own.value), *ask.metric)});
  }
  return ordered;
}

}  // namespace assay::semantic::dbt
