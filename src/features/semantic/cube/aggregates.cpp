#include "features/semantic/cube/aggregates.h"

#include <fmt/core.h>

#include "base/text.h"

namespace assay::semantic::cube {
namespace {

// At most as many rows as give a value to an aggregate whose table the joins repeat.
Expr rows_behind(const Metric& metric, const Scan& scan, const Expansion& expansion) {
  Expr value = expansion.row_value(metric);
  const std::vector<Output> keys = scan.identity(scan.expansion(), metric.table);
  if (keys.size() == 1) value = only_if(is_not_null(std::move(value)), keys.front().value);
  return aggregate(Aggregation::kCountDistinct, std::move(value));
}

}  // namespace

bool ignores_repeats(const Metric& metric) {
  return metric.kind == Metric::Kind::kAggregate &&
         contains(std::array{Aggregation::kMin, Aggregation::kMax, Aggregation::kCountDistinct},
                  metric.aggregation);
}

bool counts_one_key(const Model& model, const Metric& metric) {
  return metric.kind == Metric::Kind::kAggregate && metric.sql.empty() &&
         model.tables[metric.table].with_role(Dimension::Role::kKey).size() == 1;
}

bool is_multiplied(const Scan& scan, const Metric& metric) {
  return scan.tree().repeats(metric.table) && !ignores_repeats(metric) &&
         !counts_one_key(scan.context().model, metric);
}

Totals add_totals(const Scan& scan, std::span<const Aggregate> aggregates, Select rows,
                  std::vector<Expr> values) {
  const Context& context = scan.context();
  rows.grouped_outputs = rows.outputs.size();
  std::vector<std::size_t> tables;
  for (std::size_t at = 0; at < aggregates.size(); ++at) {
    rows.outputs.push_back({aggregates[at].column, std::move(values[at])});
    const std::size_t table = aggregates[at].metric->table;
    if (!contains(tables, table)) tables.push_back(table);
  }
  const Names names = names_of(context.model, tables.empty() ? scan.tree().tables() : tables);
  const Relation step = context.planner.add(
      names.front(), "Aggregate the rows of " + join(names, ", ") + ".", std::move(rows));
  Totals totals{step, step.outputs_except(scan.key_names())};
  for (std::size_t at = 0; at < aggregates.size(); ++at) {
    Expr& value = totals.values[at].value;
    if (aggregates[at].metric->type == ValueType::kBoolean)
      value = wrap(Expr::Kind::kAsBoolean, std::move(value));
  }
  return totals;
}

Totals plain_totals(const Scan& scan, const Expansion& expansion,
                    std::span<const Aggregate> aggregates, Select rows) {
  std::vector<Expr> values;
  std::vector<Expr> counts;
  for (const Aggregate& each : aggregates) {
    const Metric& metric = *each.metric;
    Expr& total = values.emplace_back(expansion.total(metric));
    if (!scan.tree().repeats(metric.table)) continue;
    counts.push_back(rows_behind(metric, scan, expansion));
    if (counts_one_key(scan.context().model, metric))
      total.aggregation = Aggregation::kCountDistinct;
  }
  Totals totals = add_totals(scan, aggregates, std::move(rows), std::move(values));
  scan.context().planner.note_totals(totals.relation, std::move(counts));
  return totals;
}

Totals deduplicated_totals(const Scan& scan, const Expansion& expansion,
                           std::span<const Aggregate> aggregates, Select rows) {
  const Context& context = scan.context();
  const std::size_t table = aggregates.front().metric->table;
  const std::string& name = context.model.tables[table].name;
  const std::vector<Output> identity = scan.identity(scan.expansion(), table);
  rows.is_distinct = true;
  rows.outputs.insert(rows.outputs.end(), identity.begin(), identity.end());
  const Relation keys = context.planner.add(
      name + "_keys",
      "The joins repeat rows of " + name + ", so take each one's key once per group.",
      std::move(rows));

  std::vector<Expr> matches;
  matches.reserve(identity.size());
  for (const Output& key : identity) matches.push_back(infix(keys[key.name], "=", key.value));
  Select select{keys.outputs(scan.key_names()), keys.from()};
  select.joins.push_back(
      {JoinClause::Kind::kLeft, expansion.source(table), all_of(std::move(matches))});
  Hints hints(context.model);
  JoinTree tree;
  std::vector<Expr> values;
  for (const Aggregate& each : aggregates) {
    tree = own_tree(context, hints, *each.metric);
    values.push_back(expansion.total(*each.metric));
  }
  // A table that the query reaches by a path of its own must be reached that way here too.
  for (JoinTree::Edge& edge : tree.edges) {
    if (std::ranges::count(scan.tree().edges, edge.join, &JoinTree::Edge::join) == 0) {
      context.faults.reject(fmt::format("{} reads {}, which this query joins by another path.",
                                        aggregates.back().metric->name, edge.join->name));
    }
  }
  scan.add_joins(expansion, tree, hints, select);
  Totals totals = add_totals(scan, aggregates, std::move(select), std::move(values));
  context.planner.note_totals(totals.relation);
  return totals;
}

std::vector<Totals> plan_plainly(const Scan& scan, const Expansion& expansion,
                                 std::span<const Aggregate> aggregates) {
  std::vector<Aggregate> plain;
  std::map<std::size_t, std::vector<Aggregate>> multiplied;  // By table.
  for (const Aggregate& each : aggregates)
    (is_multiplied(scan, *each.metric) ? multiplied[each.metric->table] : plain).push_back(each);
  const Select rows = scan.select(expansion);
  std::vector<Totals> parts;
  if (!plain.empty() || multiplied.empty())
    parts.push_back(plain_totals(scan, expansion, plain, rows));
  for (const auto& [table, own] : multiplied)
    parts.push_back(deduplicated_totals(scan, expansion, own, rows));
  return parts;
}

}  // namespace assay::semantic::cube
