#include "base/text.h"
#include "features/semantic/cube/aggregates.h"
#include "features/semantic/cube/reduction.h"
#include "features/semantic/cube/row_sql.h"

namespace assay::semantic::cube {
namespace {

// With fewer rows for each key, aggregating them first costs more than the join that it saves.
constexpr std::uint64_t kLeastRowsPerKey = 10;

bool has_partial_totals(const Metric& metric) {
  return metric.kind == Metric::Kind::kAggregate &&
         contains(std::array{Aggregation::kSum, Aggregation::kCount, Aggregation::kMin,
                             Aggregation::kMax},
                  metric.aggregation);
}

// No key is without rows, so it can do without the slower form that gives NULL for none.
Expr partial_total(const Metric& metric, const Expansion& expansion) {
  return call(std::string(name_of(metric.aggregation)), {expansion.row_value(metric)});
}

Expr total_of_partials(Aggregation aggregation, Expr partial) {
  if (aggregation != Aggregation::kCount) return aggregate(aggregation, std::move(partial));
  return call("COALESCE", {aggregate(Aggregation::kSum, std::move(partial)), number(0)});
}

// Sorts the aggregates into passes over the data, each of which joins only the tables it needs.
class QuickPlanner {
 public:
  QuickPlanner(const Scan& scan, const Expansion& expansion)
      : scan_(scan), context_(scan.context()), expansion_(expansion), graph_(scan, expansion) {}

  std::vector<Totals> plan(std::span<const Aggregate> aggregates) && {
    // Those that can do without a pass of their own come last, to share one that is made anyway.
    for (const bool needs_pass : {true, false}) {
      for (const Aggregate& each : aggregates) {
        if (is_multiplied(scan_, *each.metric) == needs_pass) pass_for(each).push_back(each);
      }
    }
    std::vector<Totals> parts;
    parts.reserve(reduced_.size() + multiplied_.size() + 1);
    for (const auto& [node, pass] : reduced_) parts.push_back(reduced_totals(node, pass));
    for (const auto& [node, pass] : multiplied_)
      parts.push_back(deduplicated_totals(scan_, expansion_, pass, rows_with_key(node)));
    if (!plain_.empty()) parts.push_back(remaining_totals());
    return parts;
  }

 private:
  using Nodes = JoinGraph::Nodes;
  using Pass = std::vector<Aggregate>;

  Nodes read_by(std::span<const Aggregate> pass) const {
    Nodes nodes;
    for (const Aggregate& each : pass) {
      nodes.insert(graph_.node_of(each.metric->table));
      nodes.merge(graph_.read_by(expansion_.total(*each.metric)));
    }
    return nodes;
  }

  Nodes needed_by(std::span<const Aggregate> pass) const {
    return graph_.needed_with(read_by(pass));
  }

  Pass& pass_for(const Aggregate& each) {
    const Metric& metric = *each.metric;
    if (!scan_.tree().repeats(metric.table)) return plain_;
    const std::size_t node = graph_.node_of(metric.table);
    const Nodes read = read_by({&each, 1});
    const auto reduction = Reduction::around(graph_, node, graph_.needed_with(read));
    const bool is_reducible =
        reduction && std::ranges::includes(reduction->core(), read) && skips_unmatched(metric);
    if (is_multiplied(scan_, metric)) return is_reducible ? reduced_[node] : multiplied_[node];
    // To list a branch's keys by group is as much work as to count distinct keys.
    const bool gains =
        is_reducible && !ignores_repeats(metric) && !reduction->has_groups_in_branch();
    return gains || (is_reducible && reduced_.contains(node)) ? reduced_[node] : plain_;
  }

  // Whether the rows in which a left join found nothing for its table leave it as it is.
  bool skips_unmatched(const Metric& metric) const {
    const std::size_t node = graph_.node_of(metric.table);
    return node == 0 || ignores_repeats(metric) ||
           (metric.kind == Metric::Kind::kAggregate &&
            is_null_without(expansion_.row_value(metric), graph_.aliases_of({node})));
  }

  Totals reduced_totals(std::size_t node, const Pass& pass) {
    const Reduction reduction = *Reduction::around(graph_, node, needed_by(pass));
    // The trunk is grouped by its key in any case, so its own totals come at little cost.
    return totals_over(reduction, pass,
                       can_add_up_in(reduction) ? std::exchange(plain_, {}) : Pass());
  }

  // The groups of as few rows as still give each primary key of `node`.
  Select rows_with_key(std::size_t node) const {
    Nodes read = {node};
    for (const Output& key : scan_.identity(expansion_, graph_[node].table))
      read.merge(graph_.read_by(key.value));
    const Nodes needed = graph_.needed_with(read);
    const auto reduction = Reduction::around(graph_, node, needed);
    return reduction && std::ranges::includes(reduction->core(), read) ? reduction->select(context_)
                                                                       : graph_.select(needed);
  }

  // Whether `plain_` can be computed in the trunk, to one row for each key and no more.
  bool can_add_up_in(const Reduction& reduction) const {
    const auto adds_up = [&](const Aggregate& each) {
      return has_partial_totals(*each.metric) && !scan_.tree().repeats(each.metric->table);
    };
    const Nodes& trunk = reduction.trunk();
    if (!context_.costs->gains_from_partial_totals || plain_.empty() ||
        !std::ranges::all_of(plain_, adds_up) || !std::ranges::includes(trunk, read_by(plain_)))
      return false;
    // A filter on the other tables would discard totals that were computed in vain.
    const Select early = graph_.select(trunk);
    return early.outputs.empty() && early.conditions.size() == graph_.conditions().size();
  }

  // Whether the join of `node` leads from many rows to far fewer.
  bool narrows(std::size_t node) const {
    const auto rows_of = [&](std::size_t each) {
      return context_.costs->rows_of(context_.model.tables[graph_[each].table]);
    };
    const auto many = rows_of(graph_[node].parent);
    const auto few = many ? rows_of(node) : std::nullopt;
    return few && *many / kLeastRowsPerKey >= *few;
  }

  Totals remaining_totals() const {
    const Nodes needed = needed_by(plain_);
    for (const std::size_t node : needed) {
      if (!graph_[node].has_many_parents) continue;
      const auto reduction = Reduction::above(graph_, node, needed);
      if (reduction && can_add_up_in(*reduction) && narrows(node))
        return totals_over(*reduction, {}, plain_);
    }
    return plain_totals(scan_, expansion_, plain_, graph_.select(needed));
  }

  // `pass` is of the core's rows, and `early` of the trunk's.
  Totals totals_over(const Reduction& reduction, Pass pass, const Pass& early) const {
    std::vector<Expr> values;
    values.reserve(pass.size() + early.size());
    for (const Aggregate& each : pass) values.push_back(expansion_.total(*each.metric));
    std::vector<Output> partials;
    partials.reserve(early.size());
    for (const Aggregate& each : early)
      partials.push_back({"_partial_" + each.column, partial_total(*each.metric, expansion_)});
    Select rows = reduction.select(context_, partials);
    for (std::size_t at = 0; at < early.size(); ++at) {
      pass.push_back(early[at]);
      values.push_back(total_of_partials(early[at].metric->aggregation, partials[at].value));
    }
    return add_totals(scan_, pass, std::move(rows), std::move(values));
  }

  const Scan& scan_;
  const Context& context_;
  const Expansion& expansion_;
  JoinGraph graph_;
  Pass plain_;  // Nothing repeats their rows, or their aggregate undoes it.
  // By node: those that a Reduction keeps from being multiplied, and the rest.
  std::map<std::size_t, Pass> reduced_;
  std::map<std::size_t, Pass> multiplied_;
};

}  // namespace

std::vector<Totals> plan_quickly(const Scan& scan, const Expansion& expansion,
                                 std::span<const Aggregate> aggregates) {
  if (aggregates.empty() || scan.tree().edges.empty())
    return plan_plainly(scan, expansion, aggregates);
  return QuickPlanner(scan, expansion).plan(aggregates);
}

}  // namespace assay::semantic::cube
