#include <fmt/core.h>

#include "base/text.h"
#include "features/semantic/cube/aggregates.h"
#include "features/semantic/cube/rolling.h"
#include "features/semantic/cube/scan.h"
#include "features/semantic/cube/stages.h"

namespace assay::semantic::cube {
namespace {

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
    // A row may be in several groups. Reports tell by the name that such counts do not add up.
    const bool is_distinct =
        scan_.tree().repeats(metric.table) && counts_one_key(scan_.context().model, metric);
    const std::string name = (is_distinct ? "_distinct_count" : column_name(metric.name)) +
                             (shifts.empty() ? "" : "_shifted");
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

Relation Measurement::compute() {
  const Context& context = scan_.context();
  Windows windows(scan_);
  std::vector<Totals> parts;
  using Batch = std::pair<std::vector<Shift>, std::vector<Aggregate>>;
  std::vector<Batch> batches;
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
    auto batch = std::ranges::find(batches, leaf.shifts, &Batch::first);
    if (batch == batches.end()) batch = batches.insert(batch, {leaf.shifts, {}});
    batch->second.push_back({leaf.metric, leaf.column});
  }
  if (parts.empty() && batches.empty()) batches.emplace_back();
  const auto plan = context.costs == nullptr ? plan_plainly : plan_quickly;
  for (const auto& [shifts, aggregates] : batches)
    std::ranges::move(plan(scan_, scan_.expansion(shifts), aggregates), std::back_inserter(parts));
  totals_ = windows.with_empty_periods(context.planner.merge(std::move(parts), scan_.key_names()));
  return totals_.relation;
}

}  // namespace assay::semantic::cube
