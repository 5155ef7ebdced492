#include <fmt/core.h>

#include "base/text.h"
#include "features/semantic/cube/scan.h"

namespace assay::semantic::cube {
namespace {

constexpr std::int64_t kMaxPeriods = 50'000;
constexpr Interval kTick = {0, 1};
constexpr const char* kTime = "_time";
constexpr const char* kValue = "_value";

// The rows that count for a period. Cube measures from a period's last instant, not from the next
// period's first, and the two differ by days where months do.
Span reach_of(const Window& window, Moment start, Moment end) {
  if (window.to_date) return {start.start_of(*window.to_date), end};
  const auto edge = [&](Interval by) {
    return window.is_from_start ? start + by : end + -kTick + by + kTick;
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

class Rolling {
 public:
  Rolling(const Scan& scan, const Metric& metric, const Expansion& expansion, std::string column)
      : scan_(scan),
        context_(scan.context()),
        metric_(metric),
        expansion_(expansion),
        column_(std::move(column)),
        keys_(scan.key_names()),
        is_repeated_(scan.tree().repeats(metric.table)) {}

  Totals plan() {
    if (is_repeated_ && metric_.aggregation != Aggregation::kCountDistinct) {
      Hints hints(context_.model);
      own_tree(context_, hints, metric_);
    }
    const Binding::Group* timed = nullptr;
    for (const Binding::Group& group : scan_.binding().groups) {
      if (group.grain.empty()) continue;
      if (timed != nullptr) reject("takes one time dimension with one granularity");
      timed = &group;
    }
    if (timed != nullptr) context_.planner.note_overlap(metric_.name);
    const Relation totals =
        timed == nullptr ? context_.planner.note_totals(over_range()) : by_period(*timed);
    return {totals, totals.outputs({column_})};
  }

 private:
  [[noreturn]] void reject(std::string_view need) const {
    context_.faults.reject(fmt::format("{} has a rolling window, so it {}.", metric_.name, need));
  }

  Expr within_span(const Member& member, const Span& span) const {
    const Expr time = expansion_.dimension(member.table, dimension_of(context_.model, member));
    return within(operand_of(context_.model, member, time), span, context_.clock.zone);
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

  Relation total(const Relation& rows, Aggregation aggregation) const {
    return context_.planner.aggregate("windows", rows, keys_,
                                      {{column_, aggregate(aggregation, rows[kValue])}});
  }

  Relation over_range() const {
    Select select = scan_.select(expansion_, /*applies_periods=*/false);
    for (const Binding::Period& period : scan_.binding().periods) {
      if (!period.span.start || !period.span.end)
        reject("needs a dateRange on " + period.member->name);
      select.conditions.push_back(within_span(
          *period.member, reach_of(*metric_.window, *period.span.start, *period.span.end)));
    }
    return total(read(std::move(select)), metric_.aggregation);
  }

  // The first period's start, and how many there are.
  std::pair<Moment, std::int64_t> periods_of(const Binding::Group& timed, Grain grain) const {
    Span span;
    for (const Binding::Period& period : scan_.binding().periods) {
      if (period.member == timed.member && span.is_open()) span = period.span;
    }
    if (!span.start || !span.end) reject("needs a dateRange on " + timed.member->name);
    const Moment first = span.start->start_of(grain);
    const Moment last = (*span.end + -kTick).start_of(grain);
    const Interval one = Interval::of(grain);
    const std::int64_t count =
        1 + (one.months != 0 ? (last.months() - first.months()) / one.months
                             : (last.microseconds - first.microseconds) / one.microseconds);
    if (count > kMaxPeriods) reject(fmt::format("takes at most {} periods", kMaxPeriods));
    return {first, count};
  }

  Relation series(const std::string& key, Moment first, std::int64_t count, Grain grain) const {
    Expr steps = column("_count", "number");
    if (grain == Grain::kQuarter) steps = infix(std::move(steps), "*", number(3));
    return context_.planner.add("periods", fmt::format("List the {} periods.", count),
                                {{{key, moved(moment_value(first), steps,
                                              grain == Grain::kQuarter ? Grain::kMonth : grain)}},
                                 {From::Kind::kCount, "_count", number(count)}});
  }

  Relation by_period(const Binding::Group& timed) const {
    const Member& member = *timed.member;
    const Dimension& dimension = dimension_of(context_.model, member);
    if (custom_grain(dimension, timed.grain) != nullptr) reject("takes no custom granularity");
    const Grain grain = *grain_named(timed.grain);
    const Window& window = *metric_.window;
    const std::string key = column_name(timed.name());
    const auto [first, count] = periods_of(timed, grain);
    const Moment last = first + Interval::of(grain, count - 1);

    Select select = scan_.select(expansion_, /*applies_periods=*/false);
    for (const Binding::Period& period : scan_.binding().periods) {
      if (period.member != &member)
        select.conditions.push_back(within_span(*period.member, period.span));
    }
    select.conditions.push_back(
        within_span(member, {reach_of(window, first, first.start_of_next(grain)).start,
                             reach_of(window, last, last.start_of_next(grain)).end}));
    // Totals of short periods add up to a window's, and are far fewer than the rows.
    const bool adds_up = metric_.aggregation != Aggregation::kAverage &&
                         metric_.aggregation != Aggregation::kCountDistinct;
    Expr time = expansion_.local_time(member.table, dimension, "");
    if (adds_up || window.to_date || is_whole_days(window))
      time = truncated(std::move(time), short_grain(adds_up, grain));
    *std::ranges::find(select.outputs, key, &Output::name) = {kTime, std::move(time)};
    Relation rows = read(std::move(select));
    Aggregation aggregation = metric_.aggregation;
    if (adds_up && !is_repeated_) {
      rows = context_.planner.aggregate("short_totals", rows,
                                        Names(rows.columns.begin(), rows.columns.end() - 1),
                                        {{kValue, aggregate(aggregation, rows[kValue])}});
      if (aggregation == Aggregation::kCount) aggregation = Aggregation::kSum;
    }

    const Relation periods = series(key, first, count, grain);
    rows = context_.planner.pair_up("Pair each period with the rows in its window.", periods, rows,
                                    JoinClause::Kind::kCross,
                                    is_in_reach(window, rows[kTime], periods[key], grain));
    if (is_repeated_) {
      rows = context_.planner.add(
          "once", "Take each row once in each window.",
          {.outputs = rows.outputs_except({kTime}), .from = rows.from(), .is_distinct = true});
    }
    return with_empty_periods(periods, total(rows, aggregation), key);
  }

  static bool is_whole_days(const Window& window) { return window.unit >= Grain::kDay; }

  // Cube tests totals by the start of their period, and other rows by their own time.
  Grain short_grain(bool adds_up, Grain grain) const {
    const Grain common = common_grain(*metric_.window, grain);
    return adds_up ? common : std::min(common, Grain::kDay);
  }

  Relation with_empty_periods(const Relation& periods, const Relation& totals,
                              const std::string& key) const {
    Select select{{}, periods.from()};
    for (const std::string& name : keys_)
      select.outputs.push_back({name, name == key ? periods[name] : totals[name]});
    select.outputs.push_back({column_, metric_.aggregation == Aggregation::kCountDistinct
                                           ? call("COALESCE", {totals[column_], number(0)})
                                           : totals[column_]});
    select.joins.push_back(
        {JoinClause::Kind::kLeft, totals.from(), infix(periods[key], "=", totals[key])});
    return context_.planner.add("all_periods", "Add the periods whose window is empty.",
                                std::move(select));
  }

  const Scan& scan_;
  const Context& context_;
  const Metric& metric_;
  const Expansion& expansion_;
  std::string column_;
  Names keys_;
  bool is_repeated_;
};

}  // namespace

Totals plan_rolling(const Scan& scan, const Metric& metric, const Expansion& expansion,
                    const std::string& column) {
  return Rolling(scan, metric, expansion, column).plan();
}

}  // namespace assay::semantic::cube
