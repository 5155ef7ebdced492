#include <fmt/core.h>

#include "base/text.h"
#include "features/semantic/dbt/table_rows.h"
#include "features/semantic/dbt/timing.h"

namespace assay::semantic::dbt {
namespace {

constexpr const char* kSnapshotTime = "_snapshot_time";

// From a table's rows to totals: a window or an offset on the rows, the joins, the filters, the
// snapshot, the aggregation, and then an offset or the missing periods on the totals.
class SimplePlan {
 public:
  SimplePlan(Context& context, std::span<const Ask> asks, const Frame& frame, const Window* window)
      : context_(context),
        asks_(asks),
        frame_(frame),
        window_(window),
        metric_(*asks.front().metric),
        shift_(asks.front().shift),
        table_(context.model.tables[metric_.table]),
        anchor_(Item::metric_time(table_.dimension(metric_.time)->grain)),
        filters_(context.bind(metric_.filters, metric_) + asks.front().filters),
        timing_(context.model, metric_, frame, filters_),
        rows_(context, table_, table_.dimension(metric_.time)) {}

  Relation plan() {
    context_.planner.note_root(table_.name);
    const bool shifts_totals =
        shift_.is_set() && timing_.shifts_whole_periods(shift_) &&
        timing_.groups.front().grain <= *shift_.unit &&
        (!shift_.is_to_start || timing_.groups.front().grain != Grain::kWeek);
    const bool shifts_rows = shift_.is_set() && !shifts_totals;
    const bool accumulates =
        window_ != nullptr && (!timing_.groups.empty() || !timing_.on_time_alone.empty() ||
                               !timing_.on_time_and_more.empty());
    declare_columns(accumulates || shifts_rows);
    Relation rows = accumulates ? accumulated(shifts_rows ? Span() : reached_by_offset())
                                : rows_.read(shift_.is_set() ? Span() : frame_.span);
    if (shifts_rows) rows = shifted(rows);
    rows = rows_.join(rows);

    std::vector<Expr> conditions =
        sql_of(shifts_totals ? timing_.on_others + timing_.on_time_and_more : filters_, rows);
    if (shifts_rows) conditions.push_back(within(rows[anchor_.column()], frame_.span));
    if (metric_.snapshot) rows = snapshot(rows, std::exchange(conditions, {}));
    std::vector<Output> totals;
    for (const Ask& ask : asks_)
      totals.push_back(
          {ask.column, aggregate(ask.metric->aggregation, rows[ask.column], ask.metric->fraction)});
    rows = context_.planner.aggregate("totals", rows, frame_.keys(), std::move(totals),
                                      std::move(conditions));
    context_.planner.note_totals(rows);
    if (accumulates || shifts_rows) context_.planner.note_overlap(metric_.name);

    const bool fills = metric_.fills_periods && !timing_.groups.empty();
    if (shifts_totals || fills)
      rows = timing_.align(context_, rows, shifts_totals ? shift_ : Shift(), fills, frame_.span);
    return shift_.is_set() || fills ? refiltered(rows) : rows;
  }

 private:
  void declare_columns(bool moves_time) {
    for (const Ask& ask : asks_) rows_.give(ask.column, ask.metric->sql);
    for (const Item& group : frame_.groups) rows_.need(group);
    rows_.need(filters_);
    if (moves_time) rows_.need(anchor_);
    if (!metric_.snapshot) return;
    rows_.give(kSnapshotTime, table_.dimension(metric_.snapshot->time)->sql,
               table_.dimension(metric_.snapshot->time)->grain);
    for (const std::string& entity : metric_.snapshot->entities)
      rows_.need(Item{Item::Kind::kEntity, {}, entity});
  }

  // Each form of the metric's own time that the rows have a column for.
  Items own_times() const {
    Items all = {anchor_};
    const auto add = [&](const Item& item) {
      if (is_own_time(context_.model, item, metric_) && !contains(all, item.base()))
        all.push_back(item.base());
    };
    std::ranges::for_each(frame_.groups, add);
    for (const Condition* filter : filters_) std::ranges::for_each(filter->items, add);
    return all;
  }

  // Rows that differ in nothing but their value are added up first, since each meets many periods.
  Relation condensed(const Span& span) {
    Relation rows = rows_.read(span);
    const std::string& value = asks_.front().column;
    if (!contains(std::array{Aggregation::kSum, Aggregation::kMin, Aggregation::kMax},
                  metric_.aggregation))
      return rows;
    Names others = rows.columns;
    std::erase(others, value);
    return context_.planner.aggregate("condensed", rows, others,
                                      {{value, aggregate(metric_.aggregation, rows[value])}});
  }

  // The time range, from as early as the offset leads back to.
  Span reached_by_offset() const {
    Span span = frame_.span;
    if (span.start && shift_.is_set())
      span.start =
          shift_.is_to_start ? span.start->start_of(*shift_.unit) : *span.start + -shift_.back;
    return span;
  }

  Relation accumulated(const Span& asked) {
    Span reach = {.end = asked.end};
    if (asked.start && window_->to_date) reach.start = asked.start->start_of(*window_->to_date);
    if (asked.start && window_->trailing) reach.start = *asked.start + -*window_->trailing;
    const Relation rows = condensed(reach);
    const std::string time = anchor_.column();
    Relation periods = list_periods(context_, own_times(),
                                    shift_.is_set() ? Conditions() : timing_.on_time_alone, asked);
    // MetricFlow would add up the running totals of all those days.
    if (timing_.groups.empty()) {
      if (!timing_.on_time_and_more.empty())
        context_.faults.reject(
            "A cumulative metric that is not grouped by its time cannot have a filter on both that "
            "time and more.");
      context_.planner.warn(
          "A cumulative metric that is not grouped by its time is given as of the last time that "
          "passes the filters.");
      periods = context_.planner.first_of_each("Take the last period.", periods, {},
                                               {{periods[time], true}}, Planner::Ties::kBreak);
    }
    std::vector<Expr> bounds = {infix(rows[time], "<=", periods[time])};
    if (window_->to_date)
      bounds.push_back(infix(rows[time], ">=", truncated(periods[time], *window_->to_date)));
    if (window_->trailing)
      bounds.push_back(infix(rows[time], ">", moved(periods[time], -*window_->trailing)));
    return context_.planner.pair_up("Pair each period with the rows in its window.", periods, rows,
                                    JoinClause::Kind::kCross, all_of(std::move(bounds)));
  }

  Relation shifted(const Relation& rows) {
    const std::string time = anchor_.column();
    const char* purpose = "Give each period the rows of the time that its offset leads to.";
    Items times = own_times();
    if (!shift_.custom_grain.empty()) {
      const bool by_whole_periods = timing_.is_in_grain_of(shift_);
      if (by_whole_periods) times.insert(times.end(), timing_.groups.begin(), timing_.groups.end());
      const Relation periods = shifted_periods(context_, shift_, times, by_whole_periods);
      const Grain grain = spine_with(context_.model, shift_.custom_grain)->dimensions.front().grain;
      return context_.planner.pair_up(
          purpose, periods, rows, JoinClause::Kind::kInner,
          infix(periods[kSourceTime], "=",
                grain == anchor_.grain ? rows[time] : truncated(rows[time], grain)));
    }
    const Relation periods = list_periods(context_, times, {}, frame_.span);
    std::vector<Expr> starts;
    for (const Item& group : timing_.groups)
      starts.push_back(infix(periods[group.base().column()], "=", periods[time]));
    // A coarser period takes the value of its first day alone, as in MetricFlow.
    const bool takes_first = shift_.is_to_start && timing_.groups.front().grain != anchor_.grain;
    return context_.planner.pair_up(
        purpose, periods, rows, JoinClause::Kind::kInner,
        all_of({infix(shifted_back(periods[time], shift_), "=", rows[time]),
                takes_first ? any_of(std::move(starts)) : Expr()}));
  }

  Relation snapshot(const Relation& rows, std::vector<Expr> conditions) {
    const Snapshot& wanted = *metric_.snapshot;
    Names partition;
    for (const std::string& entity : wanted.entities) partition.push_back(column_name(entity));
    for (const std::string& name : partition) conditions.push_back(is_not_null(rows[name]));
    conditions.push_back(is_not_null(rows[kSnapshotTime]));
    // MetricFlow takes one snapshot for each value of the first such group.
    const auto dated = std::ranges::find_if(frame_.groups, [&](const Item& group) {
      return group.element == wanted.time ||
             (group.is_metric_time() && wanted.time == metric_.time);
    });
    if (window_ != nullptr && rows.has(anchor_.column())) {
      partition.push_back(anchor_.column());
    } else if (dated != frame_.groups.end()) {
      partition.push_back(dated->column());
    }
    return context_.planner.first_of_each(
        fmt::format("Keep the rows of the {} {}.", wanted.takes_last ? "last" : "first",
                    wanted.time),
        rows, partition, {{rows[kSnapshotTime], wanted.takes_last}}, Planner::Ties::kKeep,
        std::move(conditions));
  }

  // A period that was added has NULL for the other groups, which a filter on them may refuse.
  Relation refiltered(const Relation& totals) {
    const Timing outer(context_.model, metric_, frame_, asks_.front().filters);
    const Conditions again = on_groups(outer.on_others + outer.on_time_and_more, frame_);
    if (again.empty()) return totals;
    return context_.planner.add(
        "filtered", "Apply the filters to these periods too.",
        {totals.outputs(totals.columns), totals.from(), {}, sql_of(again, totals)});
  }

  Context& context_;
  std::span<const Ask> asks_;
  const Frame& frame_;
  const Window* window_;
  const Metric& metric_;
  const Shift& shift_;
  const Table& table_;
  Item anchor_;  // Its time at the finest grain.
  Conditions filters_;
  Timing timing_;
  TableRows rows_;
};

}  // namespace

Relation evaluate_simple(Context& context, std::span<const Ask> asks, const Frame& frame,
                         const Window* window) {
  return SimplePlan(context, asks, frame, window).plan();
}

}  // namespace assay::semantic::dbt
