#include "features/semantic/cube/rolling.h"

#include <fmt/core.h>

#include "base/text.h"
#include "features/semantic/cube/window_range.h"

namespace assay::semantic::cube {
namespace {

using Periods = Windows::Periods;

constexpr std::int64_t kMaxPeriods = 50'000;
constexpr Interval kTick = {0, 1};
constexpr const char* kTime = "_time";
constexpr const char* kValue = "_value";
constexpr const char* kWeight = "_weight";  // How many values a sum is of.

[[noreturn]] void reject_window(const Context& context, const Metric& metric,
                                std::string_view need) {
  context.faults.reject(fmt::format("{} has a rolling window, so it {}.", metric.name, need));
}

// The rows that count for `period`, which has the side that the window is measured from. Cube
// measures from a period's last instant, not from the next period's first, and the two differ by
// days where months do.
Span reach_of(const Window& window, const Span& period) {
  if (window.to_date)
    return {(period.start ? *period.start : *period.end + -kTick).start_of(*window.to_date),
            period.end};
  const auto edge = [&](Interval by) {
    return window.is_from_start ? *period.start + by : *period.end + -kTick + by + kTick;
  };
  Span span;
  if (window.trailing) span.start = edge(-*window.trailing);
  if (window.leading) span.end = edge(*window.leading);
  return span;
}

// The SQL test that `time` is in the window of the period that begins at `start`.
Expr is_in_reach(const Window& window, const Expr& time, const Expr& start, Grain grain) {
  const Expr end = moved(start, Interval::of(grain));
  if (window.to_date)
    return all_of({infix(time, ">=", truncated(start, *window.to_date)), infix(time, "<", end)});
  const Expr anchor = window.is_from_start ? start : moved(end, -kTick);
  std::vector<Expr> bounds;
  if (window.trailing)
    bounds.push_back(
        infix(time, window.is_from_start ? ">=" : ">", moved(anchor, -*window.trailing)));
  if (window.leading)
    bounds.push_back(
        infix(time, window.is_from_start ? "<" : "<=", moved(anchor, *window.leading)));
  return all_of(std::move(bounds));
}

// The coarsest grain whose periods fit both the query's and the window's.
Grain common_grain(const Window& window, Grain grain) {
  const Grain unit = std::min(window.to_date.value_or(window.unit), Grain::kMonth);
  const bool has_months = std::max(unit, grain) > Grain::kWeek &&
                          (window.to_date || grain > Grain::kWeek ||
                           !window.trailing.value_or(Interval()).is_whole(Grain::kWeek) ||
                           !window.leading.value_or(Interval()).is_whole(Grain::kWeek));
  const Grain finer = std::min(unit, grain);
  return finer == Grain::kWeek && has_months ? Grain::kDay : finer;
}

// The most microseconds that an interval can be, whichever months it covers.
std::int64_t longest(Interval interval) {
  return interval.microseconds +
         Interval::of(Grain::kDay, interval.months * (interval.months > 0 ? 31 : 28)).microseconds;
}

std::int64_t shortest_period(Grain grain) {
  return -longest(-Interval::of(grain));
}

// Whether each period lies wholly inside a window or outside it.
bool fits_periods(const Window& window, Grain grain) {
  const auto is_whole = [&](const std::optional<Interval>& side) {
    return side && side->months == 0 && side->is_whole(grain);
  };
  return grain <= Grain::kWeek && !window.to_date && is_whole(window.trailing) &&
         is_whole(window.leading);
}

// At least as many periods as have one row in their windows, and just as many if the window fits
// the periods. Nothing for an unbounded window.
std::optional<std::int64_t> periods_reaching(const Window& window, Grain grain) {
  if (!window.trailing || !window.leading) return std::nullopt;
  const std::int64_t length = window.to_date ? longest(Interval::of(*window.to_date))
                                             : longest(*window.trailing) + longest(*window.leading);
  return (std::max<std::int64_t>(length, 0) / shortest_period(grain)) +
         (fits_periods(window, grain) ? 0 : 2);
}

Expr nth_period(Expr first, Expr steps, Grain grain) {
  if (grain != Grain::kQuarter) return moved(std::move(first), std::move(steps), grain);
  return moved(std::move(first), infix(std::move(steps), "*", number(3)), Grain::kMonth);
}

// Where the query gives no start or no end, the periods go as far as its rows do.
Relation periods_of_rows(const Scan& scan, const Periods& periods) {
  const Context& context = scan.context();
  const Expansion expansion = scan.expansion();
  const Expr time =
      expansion.local_time(periods.member->table, dimension_of(context.model, *periods.member), "");
  const auto period_of = [&](Aggregation side) {
    return truncated(aggregate(side, time), periods.grain);
  };
  const Span& starts = periods.starts;
  Select select = scan.select(expansion);
  select.outputs = {
      {"_first", starts.start ? moment_value(*starts.start) : period_of(Aggregation::kMin)},
      {"_last", starts.end ? moment_value(*starts.end + -Interval::of(periods.grain))
                           : period_of(Aggregation::kMax)}};
  const Relation ends =
      context.planner.add("ends", "Find the first and the last period.", std::move(select));

  Expr seconds =
      infix(wrap(Expr::Kind::kEpoch, ends["_last"]), "-", wrap(Expr::Kind::kEpoch, ends["_first"]));
  const std::int64_t step =
      shortest_period(periods.grain) / Interval::of(Grain::kSecond).microseconds;
  Expr steps =
      wrap(Expr::Kind::kAsInteger, call("floor", {infix(std::move(seconds), "/", number(step))}));
  Expr count = call("COALESCE", {infix(std::move(steps), "+", number(1)), number(0)});
  select = {ends.outputs(ends.columns), ends.from()};
  select.outputs.push_back({"_number", wrap(Expr::Kind::kCountUp, std::move(count))});
  const Relation counted = context.planner.add("counted", "Count the periods.", std::move(select));
  const Expr start = nth_period(counted["_first"], counted["_number"], periods.grain);
  return context.planner.add(
      "periods", "List the periods.",
      {{{periods.key, start}}, counted.from(), {}, {infix(start, "<=", counted["_last"])}});
}

Periods periods_asked(const Scan& scan, const Metric& metric, const Binding::Group& timed) {
  const Context& context = scan.context();
  if (custom_grain(dimension_of(context.model, *timed.member), timed.grain) != nullptr)
    reject_window(context, metric, "takes no custom granularity");
  const Grain grain = *grain_named(timed.grain);
  Periods periods{timed.member, grain, column_name(timed.name())};
  const Span range = range_of(context.model, scan.binding(), *timed.member);
  Span& starts = periods.starts;
  if (range.start) starts.start = range.start->start_of(grain);
  if (range.end) starts.end = (*range.end + -kTick).start_of_next(grain);
  if (!range.start || !range.end) {
    if (grain < Grain::kDay)
      reject_window(
          context, metric,
          fmt::format("needs a date range on {} to go by {}", timed.member->name, timed.grain));
    periods.list = periods_of_rows(scan, periods);
    return periods;
  }
  const Interval one = Interval::of(grain);
  const std::int64_t count =
      one.months != 0 ? (starts.end->months() - starts.start->months()) / one.months
                      : (starts.end->microseconds - starts.start->microseconds) / one.microseconds;
  if (count > kMaxPeriods)
    reject_window(context, metric, fmt::format("takes at most {} periods", kMaxPeriods));
  periods.count = count;
  Expr start = nth_period(moment_value(*starts.start), column("_count", "number"), grain);
  periods.list = context.planner.add(
      "periods", fmt::format("List the {} periods.", count),
      {{{periods.key, std::move(start)}}, {From::Kind::kCount, "_count", number(count)}});
  return periods;
}

class Rolling {
 public:
  Rolling(const Scan& scan, const Metric& metric, const Expansion& expansion, std::string column)
      : scan_(scan),
        context_(scan.context()),
        metric_(metric),
        window_(*metric.window),
        expansion_(expansion),
        column_(std::move(column)),
        is_repeated_(scan.tree().repeats(metric.table)) {
    if (is_repeated_ && metric_.aggregation != Aggregation::kCountDistinct) {
      Hints hints(context_.model);
      own_tree(context_, hints, metric_);
    }
  }

  // One window, for the whole date range.
  Relation over_range() const {
    const Binding& binding = scan_.binding();
    Select select = scan_.select(expansion_, /*applies_periods=*/false);
    std::vector<const Member*> times;
    for (const Binding::Period& period : binding.periods) {
      if (is_endless(window_) && period.is_filter)
        select.conditions.push_back(within_span(*period.member, period.span));
      if (!period.span.is_open() && !contains(times, period.member)) times.push_back(period.member);
    }
    if (!is_endless(window_) && !binding.is_check) {
      check_times(times);
      for (const Member* time : times)
        select.conditions.push_back(within_span(*time, reach(*time)));
    }
    const Relation rows = read(std::move(select));
    return total(rows, aggregate(metric_.aggregation, rows[kValue]));
  }

  Relation by_period(const Periods& periods) const {
    Relation rows = read(reached_rows(periods));
    if (is_repeated_) {
      rows = paired(periods, rows);
      rows = context_.planner.add(
          "once", "Take each row once in each window.",
          {.outputs = rows.outputs_except({kTime}), .from = rows.from(), .is_distinct = true});
      return total(rows, aggregate(metric_.aggregation, rows[kValue]));
    }
    rows = paired(periods, condensed(rows));
    switch (metric_.aggregation) {
      case Aggregation::kCount: return total(rows, aggregate(Aggregation::kSum, rows[kValue]));
      case Aggregation::kAverage:
        return total(
            rows,
            sequence({aggregate(Aggregation::kSum, rows[kValue]),
                      {Expr::Kind::kTrueDivide},
                      call("NULLIF", {aggregate(Aggregation::kSum, rows[kWeight]), number(0)})}));
      default: return total(rows, aggregate(metric_.aggregation, rows[kValue]));
    }
  }

 private:
  // Without a date range, only a window that is unbounded on its far side has a meaning.
  void check_times(std::span<const Member* const> times) const {
    const Model& model = context_.model;
    for (const Binding::Group& group : scan_.binding().groups) {
      if (group.member->type == ValueType::kTime &&
          (times.empty() || !range_of(model, scan_.binding(), *group.member).is_open()))
        reject_window(context_, metric_,
                      fmt::format("needs a granularity, as in {}.day", group.member->name));
    }
    if (times.empty() && (window_.is_from_start ? window_.leading : window_.trailing))
      reject_window(context_, metric_,
                    "needs a date range or a filter on its time, or that time with a granularity");
  }

  Span reach(const Member& time) const {
    const Span range = range_of(context_.model, scan_.binding(), time);
    if (!(window_.is_from_start ? range.start : range.end))
      reject_window(context_, metric_,
                    fmt::format("needs the date range on {} to have {}", time.name,
                                window_.is_from_start ? "a start" : "an end"));
    return reach_of(window_, range);
  }

  Expr within_span(const Member& member, const Span& span) const {
    const Expr time = expansion_.dimension(member.table, dimension_of(context_.model, member));
    return within(operand_of(context_.model, member, time), span, context_.clock.zone);
  }

  // Cube tests sums by the start of their period, and other rows by their own time.
  Grain short_grain(const Periods& periods) const {
    const bool adds_up = metric_.aggregation != Aggregation::kAverage &&
                         metric_.aggregation != Aggregation::kCountDistinct;
    const Grain common = common_grain(window_, periods.grain);
    return adds_up ? common : std::min(common, Grain::kDay);
  }

  // The rows in any period's window, with their time in place of the period.
  Select reached_rows(const Periods& periods) const {
    const Member& member = *periods.member;
    const Dimension& dimension = dimension_of(context_.model, member);
    Select select = scan_.select(expansion_, /*applies_periods=*/false);
    for (const Binding::Period& period : scan_.binding().periods) {
      if (&dimension_of(context_.model, *period.member) != &dimension ||
          (is_endless(window_) && period.is_filter))
        select.conditions.push_back(within_span(*period.member, period.span));
    }
    const Interval one = Interval::of(periods.grain);
    const auto& [start, end] = periods.starts;
    Span reached;
    if (start) reached.start = reach_of(window_, {start, *start + one}).start;
    if (end) reached.end = reach_of(window_, {*end + -one, end}).end;
    select.conditions.push_back(within_span(member, reached));

    const Grain grain = short_grain(periods);
    Expr time = expansion_.local_time(member.table, dimension, "");
    time =
        grain < Grain::kDay ? truncated(std::move(time), grain) : first_day(std::move(time), grain);
    *std::ranges::find(select.outputs, periods.key, &Output::name) = {kTime, std::move(time)};
    return select;
  }

  Relation read(Select select) const {
    select.outputs.push_back({kValue, expansion_.row_value(metric_)});
    if (is_repeated_) {
      select.is_distinct = true;
      std::ranges::move(scan_.identity(scan_.expansion(), metric_.table),
                        std::back_inserter(select.outputs));
    }
    return context_.planner.add("window_rows",
                                "Read the rows that the windows of " + metric_.name + " reach.",
                                std::move(select));
  }

  // Totals of short periods add up to a window's, and are far fewer than the rows.
  Relation condensed(const Relation& rows) const {
    Names keys = rows.columns;
    std::vector<Output> totals;
    if (metric_.aggregation != Aggregation::kCountDistinct) std::erase(keys, kValue);
    if (metric_.aggregation == Aggregation::kAverage) {
      // PostgreSQL would add up a real in single precision.
      totals = {{kValue, aggregate(Aggregation::kSum, infix(rows[kValue], "*", number(1)))},
                {kWeight, aggregate(Aggregation::kCount, rows[kValue])}};
    } else if (metric_.aggregation != Aggregation::kCountDistinct) {
      totals = {{kValue, aggregate(metric_.aggregation, rows[kValue])}};
    }
    Select select{.outputs = rows.outputs(keys),
                  .from = rows.from(),
                  .grouped_outputs = keys.size(),
                  .is_partial = true};
    std::ranges::move(totals, std::back_inserter(select.outputs));
    return context_.planner.add("short_totals", "Add up the rows of each short period.",
                                std::move(select));
  }

  // Where a window is short, a row is tried only against the periods near it. Some of those may be
  // outside a whole date range: with_empty_periods() drops them.
  Relation paired(const Periods& periods, const Relation& rows) const {
    const char* purpose = "Pair each period with the rows in its window.";
    const Grain grain = periods.grain;
    const Relation& list = periods.list;
    const auto time_of = [&](const Relation& step) {
      return short_grain(periods) < Grain::kDay ? step[kTime] : truncated(step[kTime], Grain::kDay);
    };
    const auto near = periods_reaching(window_, grain);
    if (!near || *near >= periods.count.value_or(kMaxPeriods))
      return context_.planner.pair_up(
          purpose, list, rows, JoinClause::Kind::kCross,
          is_in_reach(window_, time_of(rows), list[periods.key], grain));
    const bool fits = fits_periods(window_, grain);
    Interval back{0, -longest(*window_.leading)};
    if (fits && window_.is_from_start) back.microseconds += shortest_period(grain);
    Select select{rows.outputs(rows.columns), rows.from()};
    select.outputs.push_back(
        {periods.key, nth_period(truncated(moved(time_of(rows), back), grain),
                                 wrap(Expr::Kind::kCountUp, number(*near)), grain)});
    Relation pairs = context_.planner.add(
        "paired", fits ? purpose : "Pair the rows with the periods near them.", std::move(select));
    if (!fits) {
      Expr is_reached = is_in_reach(window_, time_of(pairs), pairs[periods.key], grain);
      pairs = context_.planner.add(
          "reached", "Keep the rows that are in the period's window.",
          {pairs.outputs(pairs.columns), pairs.from(), {}, {std::move(is_reached)}});
    }
    if (periods.count) return pairs;
    return context_.planner.pair_up("Keep the listed periods.", list, pairs,
                                    JoinClause::Kind::kInner,
                                    infix(list[periods.key], "=", pairs[periods.key]));
  }

  Relation total(const Relation& rows, Expr value) const {
    return context_.planner.aggregate("windows", rows, scan_.key_names(),
                                      {{column_, std::move(value)}});
  }

  const Scan& scan_;
  const Context& context_;
  const Metric& metric_;
  const Window& window_;
  const Expansion& expansion_;
  std::string column_;
  bool is_repeated_;
};

}  // namespace

Totals Windows::plan(const Metric& metric, const Expansion& expansion, const std::string& column) {
  const Context& context = scan_.context();
  const Binding& binding = scan_.binding();
  const Rolling rolling(scan_, metric, expansion, column);
  for (const Binding::Period& period : binding.periods) {
    const Span range = range_of(context.model, binding, *period.member);
    if (range.start && range.end && *range.end <= *range.start)
      reject_window(context, metric, "needs the ranges on " + period.member->name + " to overlap");
  }
  const Binding::Group* timed = nullptr;
  for (const Binding::Group& group : binding.groups) {
    if (group.grain.empty()) continue;
    if (timed != nullptr)
      reject_window(context, metric, "takes one time dimension with one granularity");
    timed = &group;
  }
  if (timed == nullptr) {
    const Relation totals = context.planner.note_totals(rolling.over_range());
    return {totals, totals.outputs({column})};
  }
  context.planner.note_overlap(metric.name);
  if (!periods_) periods_ = periods_asked(scan_, metric, *timed);
  if (metric.aggregation == Aggregation::kCountDistinct) distinct_counts_.push_back(column);
  const Relation totals = rolling.by_period(*periods_);
  return {totals, totals.outputs({column})};
}

Totals Windows::with_empty_periods(Totals totals) const {
  if (!periods_) return totals;
  const Relation& list = periods_->list;
  const Relation& rows = totals.relation;
  const std::string& key = periods_->key;
  const Names keys = scan_.key_names();
  // Without a whole date range, the other metrics may have rows in no listed period.
  const bool has_more = !periods_->count && totals.values.size() > 1;
  // As in Cube, a period's own distinct count is 0. A group that only other metrics have gets NULL.
  const bool shows_zero = keys.size() == 1 || totals.values.size() == 1;
  Select select{{}, list.from()};
  for (const std::string& name : rows.columns) {
    Expr value = rows[name];
    if (name == key) value = has_more ? call("COALESCE", {list[key], std::move(value)}) : list[key];
    if (shows_zero && contains(distinct_counts_, name))
      value = call("COALESCE", {rows[name], number(0)});
    select.outputs.push_back({name, std::move(value)});
  }
  select.joins.push_back({has_more ? JoinClause::Kind::kFull : JoinClause::Kind::kLeft, rows.from(),
                          infix(list[key], "=", rows[key])});
  const Relation all = scan_.context().planner.add(
      "all_periods", "Add the periods that have no rows.", std::move(select));
  return {all, all.outputs_except(keys)};
}

}  // namespace assay::semantic::cube
