#include <fmt/core.h>

#include "base/text.h"
#include "features/semantic/cube/rolling.h"
#include "features/semantic/cube/scan.h"
#include "features/semantic/cube/stages.h"

namespace assay::semantic::cube {
namespace {

// Repeating a row does not change these.
bool ignores_repeats(const Metric& metric) {
  return metric.kind == Metric::Kind::kAggregate &&
         contains(std::array{Aggregation::kMin, Aggregation::kMax, Aggregation::kCountDistinct},
                  metric.aggregation);
}

bool counts_one_key(const Model& model, const Metric& metric) {
  return metric.kind == Metric::Kind::kAggregate && metric.sql.empty() &&
         model.tables[metric.table].with_role(Dimension::Role::kKey).size() == 1;
}

// One with aggregates of its own is computed in one piece, from one set of rows.
void check_inlined(const Context& context, const Metric& outer, const Metric& metric,
                   const JoinTree& tree) {
  for (const Piece& piece : metric.sql.pieces) {
    if (piece.kind != Piece::Kind::kMetric) continue;
    const Metric& part = context.model.metrics[piece.index];
    const bool is_apart =
        part.table != outer.table &&
        (tree.repeats(outer.table) || (tree.repeats(part.table) && !ignores_repeats(part)));
    if (part.window || !part.shifts.empty() || part.kind == Metric::Kind::kStaged || is_apart) {
      context.faults.reject(fmt::format(
          "{} has no safe plan here: it mixes columns or aggregates of its own with {}, which must "
          "be computed apart. Define it from measures alone.",
          outer.name, part.name));
    }
    check_inlined(context, outer, part, tree);
  }
}

// At most as many rows as give a value to an aggregate whose table the joins repeat.
Expr rows_behind(const Metric& metric, const Scan& scan, const Expansion& expansion) {
  Expr value = expansion.row_value(metric);
  const std::vector<Output> keys = scan.identity(scan.expansion(), metric.table);
  if (keys.size() == 1) value = only_if(is_not_null(std::move(value)), keys.front().value);
  return aggregate(Aggregation::kCountDistinct, std::move(value));
}

Totals totals_of(const Relation& relation, const Names& keys,
                 std::span<const Metric* const> metrics) {
  Totals totals{relation, relation.outputs_except(keys)};
  for (std::size_t at = 0; at < metrics.size(); ++at) {
    Expr& value = totals.values[at].value;
    if (metrics[at]->type == ValueType::kBoolean)
      value = wrap(Expr::Kind::kAsBoolean, std::move(value));
  }
  return totals;
}

}  // namespace

JoinTree own_tree(const Context& context, Hints& hints, const Metric& metric) {
  hints.add(Hint{metric.table});
  hints.add(metric);
  Planner unheard;
  JoinTree tree = JoinTree::choose(context.model, hints, unheard, context.faults);
  if (tree.root != metric.table || tree.repeats(metric.table)) {
    context.faults.reject(fmt::format(
        "{} has no safe plan: it reads a cube that has many rows for each of its own, so it would "
        "be multiplied. Define it on that cube, or from a sub_query dimension.",
        metric.name));
  }
  return tree;
}

Expr Measurement::value_of(const Metric& metric, std::vector<Shift> shifts) {
  for (const Shift& shift : metric.shifts) check_shift(metric, shift);
  shifts.insert(shifts.end(), metric.shifts.begin(), metric.shifts.end());
  if (is_composite(metric)) {
    return scan_.expansion().formula(metric.sql, metric.table,
                                     [&](const Metric& part) { return value_of(part, shifts); });
  }
  auto leaf = std::ranges::find_if(leaves_, [&](const Leaf& known) {
    return known.metric == &metric && known.shifts == shifts;
  });
  if (leaf == leaves_.end()) {
    const std::string name = column_name(metric.name) + (shifts.empty() ? "" : "_shifted");
    const auto is_taken = [&](const std::string& each) {
      return contains(scan_.key_names(), each);
    };
    std::string column = scan_.context().planner.fresh(is_taken(name) ? name + "_" : name);
    leaf = leaves_.insert(leaves_.end(), {&metric, std::move(shifts), std::move(column)});
  }
  return totals_.relation[leaf->column];
}

std::vector<Expr> Measurement::conditions() {
  const Context& context = scan_.context();
  const Binding& binding = scan_.binding();
  std::vector<Expr> all;
  all.reserve(binding.filters.on_metrics.size());
  for (const Filter* filter : binding.filters.on_metrics) {
    all.push_back(filter_condition(*filter, [&](const Filter& test) {
      const Member& member = *binding.tested.at(&test);
      Expr value = value_of(context.model.metrics[member.index]);
      return test_condition(test, operand_of(context.model, member, std::move(value)),
                            context.clock, context.faults);
    }));
  }
  return all;
}

// With nothing to move, it would give the current value in the name of an earlier one.
void Measurement::check_shift(const Metric& metric, const Shift& shift) const {
  const Model& model = scan_.context().model;
  const Binding& binding = scan_.binding();
  if (binding.is_check) return;
  Hints used(model);
  for (const Binding::Group& group : binding.groups) used.add(*group.member);
  for (const Binding::Period& period : binding.periods) {
    if (!period.span.is_open()) used.add(*period.member);
  }
  for (const Filter* filter : binding.filters.on_rows) {
    for (const Filter* test : filter->tests()) used.add(*binding.tested.at(test));
  }
  for (const Table& table : model.tables) {
    for (const Dimension& time : table.dimensions) {
      const bool is_moved =
          shift.dimension.empty() || shift.dimension == table.name + "." + time.name;
      if (time.type == ValueType::kTime && is_moved && used.has_met(time)) return;
    }
  }
  scan_.context().faults.reject(fmt::format(
      "{} shifts {}, so the query must group by that dimension, or give it a date range.",
      metric.name, shift.dimension.empty() ? "time" : shift.dimension));
}

bool Measurement::is_multiplied(const Metric& metric) const {
  return scan_.tree().repeats(metric.table) && !ignores_repeats(metric) &&
         !counts_one_key(scan_.context().model, metric);
}

Totals Measurement::plain(std::span<const Leaf* const> leaves) const {
  const Context& context = scan_.context();
  const Expansion expansion =
      scan_.expansion(leaves.empty() ? std::vector<Shift>() : leaves.front()->shifts);
  Select select = scan_.select(expansion);
  select.grouped_outputs = select.outputs.size();
  std::vector<const Metric*> metrics;
  std::vector<Expr> counts;
  for (const Leaf* leaf : leaves) {
    const Metric& metric = *metrics.emplace_back(leaf->metric);
    if (scan_.tree().repeats(metric.table)) counts.push_back(rows_behind(metric, scan_, expansion));
    Expr total = expansion.total(metric);
    if (scan_.tree().repeats(metric.table) && counts_one_key(context.model, metric))
      total.aggregation = Aggregation::kCountDistinct;
    select.outputs.push_back({leaf->column, std::move(total)});
  }
  const Names tables = names_of(context.model, scan_.tree().tables());
  const Relation step = context.planner.add(
      tables.front(), "Aggregate over " + join(tables, ", ") + ".", std::move(select));
  return totals_of(context.planner.note_totals(step, std::move(counts)), scan_.key_names(),
                   metrics);
}

// Each row of their table counts once in each group, however the joins repeat it.
Totals Measurement::deduplicated(std::span<const Leaf* const> leaves) const {
  const Context& context = scan_.context();
  const std::size_t table = leaves.front()->metric->table;
  const std::string& name = context.model.tables[table].name;
  const Expansion expansion = scan_.expansion(leaves.front()->shifts);
  const std::vector<Output> identity = scan_.identity(scan_.expansion(), table);
  Select distinct = scan_.select(expansion);
  distinct.is_distinct = true;
  distinct.outputs.insert(distinct.outputs.end(), identity.begin(), identity.end());
  const Relation keys = context.planner.add(
      name + "_keys",
      "The joins repeat rows of " + name + ", so take each one's key once per group.",
      std::move(distinct));

  std::vector<Expr> matches;
  matches.reserve(identity.size());
  for (const Output& key : identity) matches.push_back(infix(keys[key.name], "=", key.value));
  Select select{keys.outputs(scan_.key_names()), keys.from()};
  select.grouped_outputs = select.outputs.size();
  select.joins.push_back(
      {JoinClause::Kind::kLeft, expansion.source(table), all_of(std::move(matches))});
  Hints hints(context.model);
  JoinTree tree;
  std::vector<const Metric*> metrics;
  for (const Leaf* leaf : leaves) {
    tree = own_tree(context, hints, *metrics.emplace_back(leaf->metric));
    select.outputs.push_back({leaf->column, expansion.total(*leaf->metric)});
  }
  // A table that the query reaches by a path of its own must be reached that way here too.
  for (JoinTree::Edge& edge : tree.edges) {
    if (std::ranges::count(scan_.tree().edges, edge.join, &JoinTree::Edge::join) == 0) {
      context.faults.reject(fmt::format("{} reads {}, which this query joins by another path.",
                                        metrics.back()->name, edge.join->name));
    }
  }
  scan_.add_joins(expansion, tree, hints, select);
  const Relation step =
      context.planner.add(name, "Aggregate those rows of " + name + ".", std::move(select));
  return totals_of(context.planner.note_totals(step), scan_.key_names(), metrics);
}

Relation Measurement::compute() {
  const Context& context = scan_.context();
  Windows windows(scan_);
  const auto table_apart = [&](const Leaf& leaf) {
    return is_multiplied(*leaf.metric) ? leaf.metric->table : SIZE_MAX;
  };
  std::vector<Totals> parts;
  std::vector<std::vector<const Leaf*>> batches;
  for (const Leaf& leaf : leaves_) {
    if (leaf.metric->kind == Metric::Kind::kStaged) {
      parts.push_back(plan_stage(scan_, *leaf.metric, leaf.shifts, leaf.column));
      continue;
    }
    check_inlined(context, *leaf.metric, *leaf.metric, scan_.tree());
    if (leaf.metric->window) {
      parts.push_back(windows.plan(*leaf.metric, scan_.expansion(leaf.shifts), leaf.column));
      continue;
    }
    const auto batch = std::ranges::find_if(batches, [&](const auto& others) {
      return others.front()->shifts == leaf.shifts &&
             table_apart(*others.front()) == table_apart(leaf);
    });
    (batch == batches.end() ? batches.emplace_back() : *batch).push_back(&leaf);
  }
  for (const auto& batch : batches)
    parts.push_back(is_multiplied(*batch.front()->metric) ? deduplicated(batch) : plain(batch));
  if (parts.empty()) parts.push_back(plain({}));
  totals_ = windows.with_empty_periods(context.planner.merge(std::move(parts), scan_.key_names()));
  return totals_.relation;
}

}  // namespace assay::semantic::cube
