#include <fmt/core.h>

#include "base/text.h"
#include "features/semantic/plan/conditions.h"
#include "features/semantic/plan/formula.h"
#include "features/semantic/plan/joined_tables.h"
#include "features/semantic/registry/providers.h"
#include "features/semantic/registry/registry.h"

namespace assay::semantic::registry {
namespace {

constexpr const char* kOwnTime = "metric_time";

std::string spoken(std::string_view name) {
  return to_lower(replace_all(replace_all(trim(name), "_", " "), "-", " "));
}

// An aggregate, under the default filters of itself and of the metrics that it is part of.
struct Leaf {
  const Metric* metric = nullptr;
  std::vector<const Filter*> filters;
  std::string column;
  std::vector<const Metric*> owners;  // Itself, and all that it is part of.
};

// The totals of leaves that have one table and the same filters.
class Branch {
 public:
  Branch(const Model& model, std::span<const Leaf* const> leaves, Planner& planner, Faults& faults,
         bool quotes_names)
      : model_(model),
        leaves_(leaves),
        planner_(planner),
        faults_(faults),
        root_(model.tables[leaves.front()->metric->table]),
        tables_(root_, quotes_names) {}

  // Every metric must allow it, unless the registry's own filter asks.
  void need(const std::string& name, bool is_callers = true) {
    if (types_.contains(name)) return;
    std::optional<Provider> provider;
    for (const Leaf* leaf : leaves_) {
      const Metric unrestricted{{.name = leaf->metric->name}};
      for (const Metric* owner : leaf->owners) {
        provider = find_provider(model_, leaf->metric->table, is_callers ? *owner : unrestricted,
                                 name, planner_, faults_);
        if (!provider) return faults_.give_reason(kCoverageGap);
      }
    }
    types_[name] = provider->dimension->type;
    Expr value =
        tables_.own(provider->joins.empty() ? root_ : model_.tables[provider->joins.back()->target],
                    provider->dimension->sql);
    if (provider->grain) value = truncated(std::move(value), *provider->grain);
    if (provider->grain >= Grain::kDay) value = wrap(Expr::Kind::kAsDate, std::move(value));
    tables_.output(column_name(name),
                   tables_.give(walk(name, *provider), column_name(name), std::move(value)));
  }

  void need(const Filter& filter, const Clock& clock, bool is_callers) {
    for (const Filter* test : filter.tests()) {
      need(test->member, is_callers);
      if (types_.contains(test->member))
        test_condition(*test, {{}, types_.at(test->member)}, clock, faults_);
    }
    filters_.push_back(&filter);
  }

  Totals plan(const Query& query, const Names& keys) {
    planner_.note_root(root_.name);
    for (const Leaf* leaf : leaves_) {
      const Fragment& sql = leaf->metric->sql;
      tables_.give(JoinedTables::kRoot, leaf->column,
                   sql.text == "*" ? number(1) : tables_.own(root_, sql));
    }
    const Relation rows = tables_.join(
        planner_, planner_.add(root_.name, "Read " + root_.name + ".", tables_.root_select()));
    std::vector<Expr> conditions;
    conditions.reserve(filters_.size());
    for (const Filter* filter : filters_) {
      conditions.push_back(filter_condition(*filter, [&](const Filter& test) {
        return test_condition(test, {rows[column_name(test.member)], types_.at(test.member)},
                              query.clock, faults_);
      }));
    }
    for (const Query::Period& period : query.periods)
      conditions.push_back(
          within(rows[column_name(period.member.empty() ? kOwnTime : period.member)], period.span));
    std::vector<Output> totals;
    for (const Leaf* leaf : leaves_)
      totals.push_back({leaf->column, aggregate(leaf->metric->aggregation, rows[leaf->column],
                                                leaf->metric->fraction)});
    const Relation relation = planner_.note_totals(
        planner_.aggregate("totals", rows, keys, std::move(totals), std::move(conditions)));
    return {relation, relation.outputs_except(keys)};
  }

  bool is_time(const std::string& name) const {
    return types_.contains(name) && types_.at(name) == ValueType::kTime;
  }

 private:
  std::size_t walk(const std::string& name, const Provider& provider) {
    std::size_t here = JoinedTables::kRoot;
    const Table* previous = &root_;
    Names path = {root_.name};
    std::string way;
    for (const Join* join : provider.joins) {
      const Table& table = model_.tables[join->target];
      path.push_back(table.name);
      way += "/" + join->name;
      const auto [node, is_new] = tables_.attach(
          way, table, join->is_inner ? JoinClause::Kind::kInner : JoinClause::Kind::kLeft);
      for (std::size_t at = 0; is_new && at < join->keys.size(); ++at) {
        const std::string key = fmt::format("_key_{}_{}", node, at);
        tables_.require(
            node, infix(tables_.give(here, key, tables_.own(*previous, join->keys[at].first)), "=",
                        tables_.give(node, key, tables_.own(table, join->keys[at].second))));
      }
      if (join->is_inner)
        planner_.warn(fmt::format(
            "The relationship {} is an inner join: rows without a match in {} are left out.",
            join->name, table.name));
      here = node;
      previous = &table;
    }
    planner_.note_path({name, std::move(path)});
    return here;
  }

  const Model& model_;
  std::span<const Leaf* const> leaves_;
  Planner& planner_;
  Faults& faults_;
  const Table& root_;
  JoinedTables tables_;
  std::map<std::string, ValueType> types_;
  std::vector<const Filter*> filters_;
};

class QueryPlanner {
 public:
  QueryPlanner(const Model& model, const Query& query, Faults& faults, bool quotes_names)
      : model_(model), query_(query), faults_(faults), quotes_names_(quotes_names) {}

  Plan plan() && {
    bind();
    const std::vector<std::vector<const Leaf*>> batches = batch_leaves();
    std::vector<Branch> branches;
    branches.reserve(batches.size());
    for (const auto& batch : batches)
      declare_columns(branches.emplace_back(model_, batch, planner_, faults_, quotes_names_),
                      *batch.front());
    const auto order = bind_order(branches.empty() ? nullptr : &branches.front());
    faults_.check();

    Names keys;
    for (const std::string& group : groups_) keys.push_back(column_name(group));
    std::vector<Totals> parts;
    parts.reserve(branches.size());
    for (Branch& branch : branches) parts.push_back(branch.plan(query_, keys));
    totals_ = planner_.merge(std::move(parts), keys).relation;
    std::vector<Answer> answers;
    for (const std::string& group : groups_)
      answers.push_back({{group, group}, totals_[column_name(group)]});
    for (const Metric* metric : shown_)
      answers.push_back({{metric->name, metric->label.empty() ? metric->name : metric->label, true,
                          metric->unit, metric->synonyms},
                         value_of(*metric, {})});
    std::vector<Expr> conditions;
    conditions.reserve(sorted_.on_metrics.size());
    for (const Filter* filter : sorted_.on_metrics) conditions.push_back(metric_condition(*filter));
    Select result = planner_.answer(totals_, std::move(answers), std::move(conditions));
    if (!order.empty()) planner_.sort(result, order, /*has_nulls_greatest=*/false);
    result.limit = query_.limit;
    result.offset = query_.offset;
    return std::move(planner_).finish(std::move(result));
  }

 private:
  // A selected metric comes first, by whichever name the caller used. Then a dimension does.
  const Metric* tested_metric(const std::string& name) const {
    const auto called = called_.find(name);
    if (called != called_.end()) return called->second;
    const Metric* metric = model_.metric(name);
    const auto has_it = [&](const Leaf& leaf) {
      return model_.tables[leaf.metric->table].dimension(name) != nullptr;
    };
    const bool is_dimension = contains(groups_, name) ||
                              std::ranges::any_of(std::span(leaves_).first(shown_leaves_), has_it);
    return is_dimension || metric == nullptr || !metric->is_public ? nullptr : metric;
  }

  bool may_run(const Metric& metric) {
    if (query_.is_check) return true;
    const std::string objection = objection_to(model_, metric, query_.allows_candidates);
    if (objection.empty() && !metric.is_approved)
      planner_.warn(metric.name + " is a candidate, which nobody has approved yet.");
    if (objection.empty()) return true;
    faults_.add(objection, ErrorCode::kNotAllowed);
    faults_.give_reason(kCoverageGap);
    return false;
  }

  void bind_metric(const std::string& name) {
    const std::vector<const Metric*> found = metrics_called(model_, name);
    if (found.size() == 1) {
      called_[name] = found.front();
      if (found.front()->name != name)
        planner_.warn(fmt::format("{} was taken to mean {}.", name, found.front()->name));
      if (may_run(*found.front()) && !contains(shown_, found.front()))
        value_of(*shown_.emplace_back(found.front()), {});
      return;
    }
    Names names;
    for (const Metric* each : std::span(found).first(std::min<std::size_t>(found.size(), 8)))
      names.push_back(each->name);
    if (found.empty())
      faults_.add_unknown("metric", name, model_.member_names(Member::Kind::kMetric));
    if (!found.empty())
      faults_.add(fmt::format("{} metrics are called {}. Name one, such as {}.", found.size(), name,
                              join(names, ", ")));
    faults_.give_reason(kCoverageGap);
  }

  void bind() {
    for (const std::string& name : query_.metrics) bind_metric(name);
    shown_leaves_ = leaves_.size();
    if (query_.metrics.empty()) faults_.add("A query of the registry needs a metric.");
    for (const Query::Group& group : query_.groups) {
      const std::string name = group.member + (group.grain.empty() ? "" : "__" + group.grain);
      if (!contains(groups_, name)) groups_.push_back(name);
    }
    sorted_ = sort_filters(
        query_.filters, [&](const Filter& test) { return tested_metric(test.member) != nullptr; },
        faults_);
    for (const Filter* filter : sorted_.on_metrics) metric_condition(*filter);
    if (!query_.where.empty())
      faults_.add(
          "where is for dbt metrics. Filter a registry's with filters: {field, op, value}.");
    refuse_cube_features(query_, "a registry's", faults_);
  }

  Expr metric_condition(const Filter& filter) {
    return filter_condition(filter, [&](const Filter& test) {
      const Metric* metric = tested_metric(test.member);
      if (metric == nullptr || !may_run(*metric)) return Expr();
      return test_condition(test, {value_of(*metric, {}), ValueType::kNumber}, query_.clock,
                            faults_);
    });
  }

  // It notes each aggregate that is new.
  Expr value_of(const Metric& metric, std::vector<const Metric*> owners) {
    owners.push_back(&metric);
    if (metric.kind != Metric::Kind::kAggregate) {
      std::vector<Expr> inputs;
      inputs.reserve(metric.inputs.size());
      for (const Input& input : metric.inputs)
        inputs.push_back(value_of(model_.metrics[input.metric], owners));
      return combine_inputs(metric, std::move(inputs));
    }
    std::vector<const Filter*> filters;
    for (const Metric* owner : owners) {
      for (const Filter& filter : owner->default_filters) filters.push_back(&filter);
    }
    auto leaf = std::ranges::find_if(leaves_, [&](const Leaf& known) {
      return known.metric == &metric && known.filters == filters;
    });
    if (leaf == leaves_.end())
      leaf = leaves_.insert(leaves_.end(),
                            {&metric, std::move(filters), planner_.fresh("_total_" + metric.name)});
    std::ranges::copy_if(owners, std::back_inserter(leaf->owners),
                         [&](const Metric* owner) { return !contains(leaf->owners, owner); });
    return totals_[leaf->column];
  }

  std::vector<std::vector<const Leaf*>> batch_leaves() const {
    std::vector<std::vector<const Leaf*>> batches;
    for (const Leaf& leaf : leaves_) {
      const auto batch = std::ranges::find_if(batches, [&](const auto& others) {
        return others.front()->metric->table == leaf.metric->table &&
               others.front()->filters == leaf.filters;
      });
      (batch == batches.end() ? batches.emplace_back() : *batch).push_back(&leaf);
    }
    return batches;
  }

  void declare_columns(Branch& branch, const Leaf& leaf) {
    for (const std::string& group : groups_) branch.need(group);
    for (const std::string& name : query_.joined) branch.need(name);
    for (const Filter* filter : sorted_.on_rows)
      branch.need(*filter, query_.clock, /*is_callers=*/true);
    for (const Query::Period& period : query_.periods) {
      const std::string name = period.member.empty() ? kOwnTime : period.member;
      branch.need(name);
      if (faults_.empty() && !branch.is_time(name))
        faults_.add(name + " is no time dimension, so it takes no date range.");
    }
    for (const Filter* filter : leaf.filters)
      branch.need(*filter, query_.clock, /*is_callers=*/false);
  }

  std::optional<std::size_t> position_of(const std::string& name) const {
    for (const std::string_view each : {std::string_view(name), day_alias(name)}) {
      if (contains(groups_, each)) return std::ranges::find(groups_, each) - groups_.begin();
    }
    const auto metric = std::ranges::find(shown_, tested_metric(name));
    if (metric == shown_.end()) return std::nullopt;
    return groups_.size() + (metric - shown_.begin());
  }

  // Cerebro's default: the latest day first, else by the first dimension.
  std::vector<std::pair<std::size_t, bool>> bind_order(const Branch* branch) {
    if (branch == nullptr || (!query_.order && groups_.empty())) return {};
    if (!query_.order) {
      const auto day = position_of("day");
      return {{day.value_or(0), day.has_value()}};
    }
    std::vector<std::pair<std::size_t, bool>> order;
    for (const Query::Order& key : *query_.order) {
      if (const auto position = position_of(key.member)) {
        order.emplace_back(*position, key.descends);
      } else {
        faults_.add(
            fmt::format("The order names {}, which is not selected.", abbreviate(key.member)));
      }
    }
    return order;
  }

  const Model& model_;
  const Query& query_;
  Faults& faults_;
  bool quotes_names_;
  Planner planner_;
  std::map<std::string, const Metric*> called_;
  std::vector<const Metric*> shown_;
  Names groups_;
  SortedFilters sorted_;
  std::vector<Leaf> leaves_;
  std::size_t shown_leaves_ = 0;
  Relation totals_;
};

}  // namespace

Plan plan(const Model& model, const Query& query, Faults& faults, bool quotes_names) {
  return QueryPlanner(model, query, faults, quotes_names).plan();
}

std::vector<const Metric*> metrics_called(const Model& model, std::string_view name) {
  const Metric* exact = model.metric(name);
  if (exact != nullptr && exact->is_public) return {exact};
  const std::string wanted = spoken(name);
  const auto is_wanted = [&](const std::string& other) {
    return other.size() == wanted.size() && spoken(other) == wanted;
  };
  std::vector<const Metric*> named;
  std::vector<const Metric*> described;
  for (const Metric& metric : model.metrics) {
    if (!metric.is_public) continue;
    if (is_wanted(metric.name) || std::ranges::any_of(metric.aliases, is_wanted))
      named.push_back(&metric);
    if (is_wanted(metric.label) || std::ranges::any_of(metric.synonyms, is_wanted))
      described.push_back(&metric);
  }
  if (std::ranges::any_of(described, &Metric::is_approved))
    std::erase_if(described, [](const Metric* metric) { return !metric->is_approved; });
  return named.empty() ? described : named;
}

std::string objection_to(const Model& model, const Metric& metric, bool allows_candidates) {
  if (!metric.unsupported.empty()) return refusal_of(metric);
  const Table& root = model.tables[metric.table];
  if (!root.is_approved)
    return fmt::format("{} may not run: its root model {} is not approved.", metric.name,
                       root.name);
  if (!metric.is_approved && !allows_candidates)
    return metric.name + " is not approved. allow_candidate runs it as a provisional figure.";
  if (!metric.is_approved && metric.allowed_dimensions.empty())
    return metric.name +
           " is not approved, and a candidate may run only if it has allowed dimensions.";
  for (const Input& input : metric.inputs) {
    std::string objection = objection_to(model, model.metrics[input.metric], allows_candidates);
    if (!objection.empty()) return objection;
  }
  return "";
}

}  // namespace assay::semantic::registry
