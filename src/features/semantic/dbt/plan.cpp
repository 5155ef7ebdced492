#include <fmt/core.h>

#include "base/text.h"
#include "features/semantic/dbt/context.h"
#include "features/semantic/dbt/dbt.h"
#include "features/semantic/dbt/templates.h"
#include "features/semantic/plan/conditions.h"

namespace assay::semantic::dbt {
namespace {

constexpr Interval kTick = {0, 1};

Operand operand_of(const Item& item, Expr value) {
  if (!item.part.empty()) return {std::move(value), ValueType::kNumber};
  const bool is_time = item.kind == Item::Kind::kTime && item.custom_grain.empty();
  return {std::move(value), is_time ? ValueType::kTime : ValueType::kUnknown};
}

class QueryPlanner {
 public:
  QueryPlanner(const Model& model, const Query& query, Faults& faults)
      : model_(model), query_(query), faults_(faults), context_{model, faults} {}

  Plan plan() && {
    bind();
    faults_.check();
    widen_span();
    std::vector<Ask> asks;
    asks.reserve(computed_.size());
    for (const Metric* metric : computed_)
      asks.push_back({metric, context_.planner.fresh("_total_" + metric->name), filters_});
    const Totals totals =
        asks.empty() ? Totals{list_values(context_, frame_, filters_,
                                          query_.root ? &model_.tables[*query_.root] : nullptr)}
                     : evaluate(context_, asks, frame_);
    std::vector<Answer> answers;
    for (const Item& group : frame_.groups)
      answers.push_back({{group.name(), group.name()}, totals.relation[group.column()]});
    for (std::size_t at = 0; at < shown_; ++at) {
      const Metric& metric = *computed_[at];
      answers.push_back({{metric.name, metric.label.empty() ? metric.name : metric.label, true,
                          metric.unit, metric.synonyms},
                         totals.values[at].value});
    }
    std::vector<Expr> conditions;
    conditions.reserve(sorted_.on_metrics.size());
    for (const Filter* filter : sorted_.on_metrics) {
      conditions.push_back(filter_condition(*filter, [&](const Filter& test) {
        const auto at = std::ranges::find(computed_, find_metric(test.member)) - computed_.begin();
        return test_condition(test, {totals.values[at].value, ValueType::kNumber, true},
                              query_.clock, faults_);
      }));
    }
    Select result =
        context_.planner.answer(totals.relation, std::move(answers), std::move(conditions));
    if (!query_.order || !order_.empty())
      context_.planner.sort(result, order_, /*has_nulls_greatest=*/false);
    result.limit = query_.limit;
    result.offset = query_.offset;
    return std::move(context_.planner).finish(std::move(result));
  }

 private:
  const Metric* find_metric(const std::string& name) const {
    const Metric* metric = model_.metric(name);
    if (metric == nullptr) metric = model_.metric(to_lower(name));
    return metric != nullptr && (metric->is_public || query_.is_check) ? metric : nullptr;
  }

  // A saved query, or a caller, may write a name as a template's call.
  Reference reference(const std::string& name) {
    try {
      if (name.ends_with(')')) return read_reference(name);
    } catch (const Error& error) {
      faults_.add(error.what());
    }
    return {name};
  }

  std::optional<Item> item(const std::string& name) {
    return resolve(model_, name, computed_, faults_);
  }

  void add_metric(const Metric* metric) {
    if (!contains(computed_, metric)) computed_.push_back(metric);
  }

  void bind() {
    for (const std::string& name : query_.metrics) {
      if (const Metric* metric = find_metric(name)) {
        add_metric(metric);
      } else {
        faults_.add_unknown("metric", name, model_.member_names(Member::Kind::kMetric));
      }
    }
    shown_ = computed_.size();
    sorted_ = sort_filters(
        query_.filters, [&](const Filter& test) { return find_metric(test.member) != nullptr; },
        faults_);
    for (const Filter* filter : sorted_.on_metrics) bind_metric_filter(*filter);
    for (const Query::Group& group : query_.groups) {
      const auto found =
          item(reference(group.member).name + (group.grain.empty() ? "" : "__" + group.grain));
      if (found && !contains(frame_.groups, *found)) frame_.groups.push_back(*found);
    }
    for (const std::string& sql : query_.where) bind_where(sql);
    for (const Filter* filter : sorted_.on_rows) bind_row_filter(*filter);
    for (const Query::Period& period : query_.periods) bind_period(period);
    for (const Query::Order& key : query_.order.value_or(std::vector<Query::Order>()))
      bind_order(key);
    refuse_cube_features(query_, "dbt", faults_);
  }

  void bind_metric_filter(const Filter& filter) {
    for (const Filter* test : filter.tests()) {
      const Metric* metric = find_metric(test->member);
      if (metric == nullptr) continue;
      add_metric(metric);
      test_condition(*test, {{}, ValueType::kNumber}, query_.clock, faults_);
    }
  }

  void bind_where(const std::string& sql) {
    try {
      filters_.push_back(context_.bind(read_filter(sql), computed_, frame_.groups));
    } catch (const Error& error) {
      faults_.add(fmt::format("where {}: {}", abbreviate(sql), error.what()));
    }
  }

  void bind_row_filter(const Filter& filter) {
    Condition& condition =
        context_.conditions.emplace_back(Condition{.signature = std::to_string(filters_.size())});
    std::map<const Filter*, Item> tested;
    for (const Filter* test : filter.tests()) {
      const auto found = item(test->member);
      if (!found) continue;
      test_condition(*test, operand_of(*found, {}), query_.clock, faults_);
      condition.items.push_back(tested[test] = *found);
    }
    condition.sql = [this, &filter, tested = std::move(tested)](const Relation& rows) {
      return filter_condition(filter, [&](const Filter& test) {
        const Item& own = tested.at(&test);
        return test_condition(test, operand_of(own, rows[own.column()]), query_.clock, faults_);
      });
    };
    filters_.push_back(&condition);
  }

  void bind_period(const Query::Period& period) {
    const auto found = item(period.member.empty() ? kMetricTime : period.member);
    if (!found || period.span.is_open()) return;
    if (found->kind != Item::Kind::kTime || !found->has_standard_grain()) {
      faults_.add(found->name() + " is no plain time dimension, so it takes no date range.");
    } else if (found->is_metric_time() && frame_.span.is_open()) {
      frame_.span = period.span;
    } else {
      filters_.push_back(&context_.conditions.emplace_back(
          Condition{{*found},
                    std::to_string(filters_.size()),
                    [name = found->column(), span = period.span](const Relation& rows) {
                      return within(rows[name], span);
                    }}));
    }
  }

  // A time's bare name stands for the finest grain of it that is selected.
  void bind_order(const Query::Order& key) {
    const Reference named = reference(key.member);
    const bool descends = key.descends || named.descends;
    const auto metric = static_cast<std::size_t>(
        std::ranges::find(computed_, find_metric(named.name)) - computed_.begin());
    if (metric < shown_) return void(order_.emplace_back(frame_.groups.size() + metric, descends));
    Faults unheard;
    const auto wanted = resolve(model_, named.name, computed_, unheard);
    const bool is_bare = wanted && to_lower(named.name).ends_with(wanted->element);
    std::optional<std::size_t> best;
    Names selected;
    for (const Item& group : frame_.groups) {
      const bool fits = wanted && (group == *wanted || (is_bare && group.links == wanted->links &&
                                                        group.element == wanted->element));
      if (fits && (!best || group.grain < frame_.groups[*best].grain)) best = selected.size();
      selected.push_back(group.name());
    }
    if (best) return void(order_.emplace_back(*best, descends));
    for (std::size_t at = 0; at < shown_; ++at) selected.push_back(computed_[at]->name);
    faults_.add(fmt::format("The order names {}, which is not selected. The columns are {}.",
                            abbreviate(key.member), join(selected, ", ")));
  }

  // The finest grain that the data of all the metrics have.
  Grain stored_grain() const {
    Grain grain = computed_.empty() ? Grain::kDay : Grain::kNanosecond;
    for (const Metric* metric : computed_) grain = std::max(grain, finest_grain(model_, *metric));
    return grain;
  }

  // MetricFlow answers for whole periods.
  void widen_span() {
    std::optional<Grain> finest;
    for (const Item& group : frame_.groups) {
      if (group.is_metric_time() && group.part.empty())
        finest = std::min(finest.value_or(group.grain), group.grain);
    }
    const Grain grain = finest.value_or(stored_grain());
    const Span asked = frame_.span;
    Span& span = frame_.span;
    if (span.start) span.start = span.start->start_of(grain);
    if (span.end) span.end = (*span.end + -kTick).start_of_next(grain);
    if (grain < Grain::kDay || (span.start == asked.start && span.end == asked.end)) return;
    const auto day = [](const std::optional<Moment>& moment, Interval by) {
      return moment ? (*moment + by).text().substr(0, 10) : "any time";
    };
    context_.planner.warn(
        fmt::format("As in MetricFlow, the time range was widened to whole {}s: {} to {}.",
                    name_of(grain), day(span.start, {}), day(span.end, -kTick)));
  }

  const Model& model_;
  const Query& query_;
  Faults& faults_;
  Context context_;
  std::vector<const Metric*>
      computed_;  // The first `shown_` are selected, and the rest filtered on.
  std::size_t shown_ = 0;
  Frame frame_;
  SortedFilters sorted_;
  Conditions filters_;
  std::vector<std::pair<std::size_t, bool>> order_;
};

}  // namespace

Plan plan(const Model& model, const Query& query, Faults& faults) {
  return QueryPlanner(model, query, faults).plan();
}

Names dimensions_for(const Model& model, const Metric& metric) {
  Names shared;
  const std::vector<const Metric*> aggregates = model.aggregates_of(metric);
  for (const Metric* each : aggregates) {
    const Names own = reachable(model, model.tables[each->table]);
    if (each == aggregates.front()) shared = own;
    std::erase_if(shared, [&](const std::string& name) { return !contains(own, name); });
  }
  shared.insert(shared.begin(), kMetricTime);
  return shared;
}

Names grains_for(const Model& model, const Metric& metric) {
  const Grain finest = finest_grain(model, metric);
  Names grains = grain_names(finest);
  for (const Spine& spine : model.spines) {
    for (const Dimension& custom : std::span(spine.dimensions).subspan(1)) {
      if (spine.dimensions.front().grain >= finest) grains.push_back(custom.name);
    }
  }
  return grains;
}

bool needs_time(const Model& model, const Metric& metric) {
  if (metric.window && (metric.window->trailing || metric.window->to_date)) return true;
  return std::ranges::any_of(metric.inputs, [&](const Input& input) {
    return input.shift.is_set() || needs_time(model, model.metrics[input.metric]);
  });
}

}  // namespace assay::semantic::dbt
