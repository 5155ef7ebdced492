#include "features/semantic/cube/reduction.h"

#include <fmt/core.h>

#include <ranges>

#include "base/text.h"
#include "features/semantic/cube/row_sql.h"

namespace assay::semantic::cube {
namespace {

constexpr const char* kPasses = "_passes";

std::string link_name(std::size_t position) {
  return fmt::format("_link_{}", position + 1);
}

void add_links(const std::vector<Expr>& keys, Select& select) {
  for (std::size_t at = 0; at < keys.size(); ++at)
    select.outputs.push_back({link_name(at), keys[at]});
}

Expr links_match(const Relation& step, const std::vector<Expr>& keys) {
  std::vector<Expr> matches;
  matches.reserve(keys.size());
  for (const Expr& key : keys) matches.push_back(infix(key, "=", step[link_name(matches.size())]));
  return all_of(std::move(matches));
}

Relation list_links(const Context& context, const std::string& name, Select select) {
  select.is_distinct = select.ends_in_key = true;
  return context.planner.add(
      name + "_links", "Before the join, reduce " + name + " to its distinct keys and groups.",
      std::move(select));
}

Expr either(Expr condition, Expr chosen, Expr otherwise) {
  return sequence({verbatim("CASE WHEN "), std::move(condition), verbatim(" THEN "),
                   std::move(chosen), verbatim(" ELSE "), std::move(otherwise), verbatim(" END")});
}

Expr only_value(const Relation& row, const std::string& name) {
  return sequence({verbatim("(SELECT "),
                   row[name],
                   verbatim(" FROM "),
                   {Expr::Kind::kName, row.step},
                   verbatim(")")});
}

Expr& group_named(Select& rows, const std::string& name) {
  return std::ranges::find(rows.outputs, name, &Output::name)->value;
}

bool has_numeric_key(const Table& table) {
  return std::ranges::all_of(table.with_role(Dimension::Role::kKey),
                             [](const Dimension* key) { return key->type == ValueType::kNumber; });
}

}  // namespace

Reduction::Reduction(const JoinGraph& graph, Nodes core, const Nodes& needed)
    : graph_(&graph), core_(std::move(core)) {
  const Nodes lower = graph.below(*core_.begin(), needed);
  for (const std::size_t node : needed) {
    if (!lower.contains(node)) {
      trunk_.insert(node);
    } else if (!core_.contains(node) && core_.contains(graph[node].parent)) {
      branches_.push_back(graph.below(node, needed));
    }
  }
}

std::optional<Reduction> Reduction::around(const JoinGraph& graph, std::size_t node,
                                           const Nodes& needed) {
  Nodes core = {node};
  for (; graph[node].has_one_parent; node = graph[node].parent) core.insert(graph[node].parent);
  for (const std::size_t other : needed) {
    if (graph[other].is_only_child && core.contains(graph[other].parent)) core.insert(other);
  }
  return Reduction(graph, std::move(core), needed).if_sound(needed);
}

std::optional<Reduction> Reduction::above(const JoinGraph& graph, std::size_t node,
                                          const Nodes& needed) {
  return Reduction(graph, graph.below(node, needed), needed).if_sound(needed);
}

std::optional<Reduction> Reduction::if_sound(const Nodes& needed) && {
  const JoinGraph& graph = *graph_;
  const auto has_one_place = [&](const Expr& sql) {
    const Nodes read = graph.read_by(sql);
    const auto holds = [&](const Nodes& part) { return std::ranges::includes(part, read); };
    return holds(core_) || holds(trunk_) || std::ranges::any_of(branches_, holds);
  };
  // Its own joins may come first only if they find nothing for a row that its first table lacks.
  const auto joins_alone = [&](const Nodes& branch) {
    const Names aliases = graph.aliases_of(branch);
    return std::ranges::all_of(branch | std::views::drop(1), [&](std::size_t node) {
      return std::ranges::any_of(graph[node].parent_keys,
                                 [&](const Expr& key) { return is_null_without(key, aliases); });
    });
  };
  if (!graph.has_keys(needed) || !std::ranges::all_of(graph.conditions(), has_one_place) ||
      !std::ranges::all_of(graph.groups(), has_one_place, &Output::value) ||
      !std::ranges::all_of(branches_, joins_alone))
    return std::nullopt;
  return std::move(*this);
}

bool Reduction::has_groups_in_branch() const {
  return std::ranges::any_of(
      branches_, [&](const Nodes& branch) { return !graph_->select(branch).outputs.empty(); });
}

Select Reduction::select(const Context& context, std::span<Output> partials) const {
  Select rows = graph_->select(core_);
  rows.outputs = graph_->groups();
  if (!trunk_.empty()) start_from_trunk(context, partials, rows);
  for (const Nodes& branch : branches_) join_branch(context, branch, rows);
  return rows;
}

void Reduction::start_from_trunk(const Context& context, std::span<Output> partials,
                                 Select& rows) const {
  const JoinGraph::Node& top = (*graph_)[*core_.begin()];
  const std::string& name = context.model.tables[(*graph_)[top.parent].table].name;
  Select reduced = graph_->select(trunk_);
  const std::vector<Output> groups = reduced.outputs;
  add_links(top.parent_keys, reduced);
  Relation step;
  if (partials.empty()) {
    step = list_links(context, name, std::move(reduced));
  } else {
    reduced.grouped_outputs = reduced.outputs.size();
    std::ranges::copy(partials, std::back_inserter(reduced.outputs));
    step = context.planner.add(name + "_partials",
                               "Before the join, aggregate " + name + " by its key.",
                               std::move(reduced));
  }
  for (Output& partial : partials) partial.value = step[partial.name];
  for (const Output& group : groups) group_named(rows, group.name) = step[group.name];
  rows.joins.insert(rows.joins.begin(),
                    {JoinClause::Kind::kLeft, std::exchange(rows.from, step.from()),
                     links_match(step, top.own_keys)});
}

// A row that the join does not match is in the group, and passes the filters, that NULLs give.
// That need not be NULL, as with COALESCE(method, 'none') or notEquals.
void Reduction::join_branch(const Context& context, const Nodes& branch, Select& rows) const {
  const JoinGraph::Node& top = (*graph_)[*branch.begin()];
  const Names aliases = graph_->aliases_of(branch);
  Select reduced = graph_->select(branch);
  const Expr filter = all_of(reduced.conditions);
  const bool needs_match = fails_without(filter, aliases);
  const bool tests_later = !needs_match && !filter.empty();
  if (tests_later) {
    reduced.outputs.push_back({kPasses, either(filter, number(1), number(0))});
    reduced.conditions.clear();
    rows.outputs.push_back({kPasses});
  }
  const std::vector<Output> values = reduced.outputs;
  add_links(top.own_keys, reduced);
  // In the key's order they can be merged with its index. Texts take too long to sort.
  if (top.has_one_parent && has_numeric_key(context.model.tables[(*graph_)[top.parent].table]))
    reduced.order = {{link_name(0)}};
  const Relation step =
      list_links(context, context.model.tables[top.table].name, std::move(reduced));
  rows.joins.push_back({needs_match ? JoinClause::Kind::kInner : JoinClause::Kind::kLeft,
                        step.from(), links_match(step, top.parent_keys)});

  std::vector<Output> not_null;
  for (const Output& value : values) {
    group_named(rows, value.name) = step[value.name];
    if (!needs_match && !is_null_without(value.value, aliases)) not_null.push_back(value);
  }
  if (not_null.empty()) return;
  const Relation blank = unmatched(context, branch, not_null);
  for (const Output& value : not_null) {
    Expr& chosen = group_named(rows, value.name);
    chosen = either(is_null(step[link_name(0)]), only_value(blank, value.name), step[value.name]);
    if (value.value.kind == Expr::Kind::kAsBoolean) chosen = wrap(value.value.kind, chosen);
  }
  if (!tests_later) return;
  rows.conditions.push_back(infix(rows.outputs.back().value, "=", number(1)));
  rows.outputs.pop_back();
}

// Joins that match nothing give each column a NULL of its own type.
Relation Reduction::unmatched(const Context& context, const Nodes& branch,
                              std::vector<Output> outputs) const {
  Nodes read;
  for (const Output& output : outputs) read.merge(graph_->read_by(output.value));
  Select select{std::move(outputs), {From::Kind::kCount, "_one", number(1)}};
  for (const std::size_t node : read) {
    for (const JoinClause& clause : (*graph_)[node].clauses)
      select.joins.push_back({JoinClause::Kind::kLeft, clause.from, verbatim("false")});
  }
  const std::string& name = context.model.tables[(*graph_)[*branch.begin()].table].name;
  return context.planner.add("no_" + name, "Compute what holds for a row without " + name + ".",
                             std::move(select));
}

}  // namespace assay::semantic::cube
