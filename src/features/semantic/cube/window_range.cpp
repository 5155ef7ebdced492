#include "features/semantic/cube/window_range.h"

#include <fmt/core.h>

#include "base/text.h"
#include "features/semantic/cube/join_tree.h"

namespace assay::semantic::cube {
namespace {

bool is_same_time(const Model& model, const Member& one, const Member& other) {
  return one.kind == Member::Kind::kDimension &&
         &dimension_of(model, one) == &dimension_of(model, other);
}

// A metric of the query, at any depth, whose window depends on the range. May be null.
const Metric* rolling_metric(const Model& model, const Binding& binding) {
  Hints used(model);
  for (const Member* member : binding.metrics) used.add(*member);
  for (const Filter* filter : binding.filters.on_metrics) {
    for (const Filter* test : filter->tests()) used.add(*binding.tested.at(test));
  }
  const auto found = std::ranges::find_if(model.metrics, [&](const Metric& metric) {
    return metric.window && !is_endless(*metric.window) && used.has_met(metric);
  });
  return found == model.metrics.end() ? nullptr : &*found;
}

void add_conjuncts(const Filter& filter, std::vector<const Filter*>& all) {
  if (filter.op != Filter::Operator::kAnd || filter.is_imposed) return all.push_back(&filter);
  for (const Filter& part : filter.parts) add_conjuncts(part, all);
}

// The time dimensions whose values a filter of the caller's depends on.
std::vector<const Member*> times_in(const Filter& filter, const Binding& binding) {
  std::vector<const Member*> times;
  for (const Filter* test : filter.tests()) {
    const Member* member = binding.tested.at(test);
    const bool tests_value =
        test->op != Filter::Operator::kSet && test->op != Filter::Operator::kNotSet;
    if (!filter.is_imposed && tests_value && member->kind == Member::Kind::kDimension &&
        member->type == ValueType::kTime)
      times.push_back(member);
  }
  return times;
}

// The time that the windows move along. Null if the query has none.
const Member* window_time(const Model& model, const Binding& binding, const Metric& metric,
                          std::span<const Filter* const> filters, Faults& faults) {
  for (const Binding::Group& group : binding.groups) {
    if (!group.grain.empty()) return group.member;
  }
  if (!binding.compared.empty()) return binding.compared.front().member;
  const auto ranged = std::ranges::find_if(
      binding.periods, [](const Binding::Period& period) { return !period.span.is_open(); });
  if (ranged != binding.periods.end()) return ranged->member;
  if (!binding.periods.empty()) return binding.periods.front().member;

  // Another cube's time only chooses rows, unless the metric's cube has none.
  const bool has_own_time = std::ranges::count(model.tables[metric.table].dimensions,
                                               ValueType::kTime, &Dimension::type) > 0;
  const Member* time = nullptr;
  for (const Filter* filter : filters) {
    for (const Member* each : times_in(*filter, binding)) {
      if (has_own_time && each->table != metric.table) continue;
      if (time != nullptr && !is_same_time(model, *each, *time)) {
        faults.reject(fmt::format(
            "{} has a rolling window, and the query filters both {} and {}. Give the one that the "
            "window follows a dateRange, or group by its periods.",
            metric.name, time->name, each->name));
      }
      time = each;
    }
  }
  return time;
}

}  // namespace

bool is_endless(const Window& window) {
  return !window.trailing && !window.leading;
}

Span range_of(const Model& model, const Binding& binding, const Member& member) {
  Span range;
  for (const Binding::Period& period : binding.periods) {
    if (!is_same_time(model, *period.member, member)) continue;
    range.start = std::max(range.start, period.span.start);
    if (period.span.end && (!range.end || *period.span.end < *range.end))
      range.end = period.span.end;
  }
  return range;
}

void range_from_filters(const Model& model, const Clock& clock, Binding& binding, Faults& faults) {
  const Metric* metric = binding.filters.on_rows.empty() ? nullptr : rolling_metric(model, binding);
  if (metric == nullptr) return;
  std::vector<const Filter*> filters;
  for (const Filter* filter : binding.filters.on_rows) add_conjuncts(*filter, filters);
  const Member* time = window_time(model, binding, *metric, filters, faults);
  if (time == nullptr) return;
  const auto is_time = [&](const Member* member) { return is_same_time(model, *member, *time); };
  const Span given = range_of(model, binding, *time);
  if ((given.start && given.end) ||
      std::ranges::any_of(binding.compared, is_time, &Binding::Period::member))
    return;

  binding.filters.on_rows.clear();
  for (const Filter* filter : filters) {
    if (std::ranges::none_of(times_in(*filter, binding), is_time)) {
      binding.filters.on_rows.push_back(filter);
    } else if (const auto span = span_of(*filter, clock)) {
      binding.periods.push_back({binding.tested.at(filter), *span, /*is_filter=*/true});
    } else {
      faults.reject(fmt::format(
          "{} has a rolling window, so it needs a date range on {}, and the filter on that is no "
          "single range.",
          metric->name, time->name));
    }
  }
}

}  // namespace assay::semantic::cube
