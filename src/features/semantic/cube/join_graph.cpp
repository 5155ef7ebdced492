#include "features/semantic/cube/join_graph.h"

#include "base/text.h"
#include "features/semantic/cube/row_sql.h"

namespace assay::semantic::cube {
namespace {

bool hold_primary_key(const std::vector<Expr>& values, const Scan& scan, std::size_t table) {
  const std::vector<Output> keys = scan.identity(scan.expansion(), table);
  return !keys.empty() && std::ranges::all_of(keys, [&](const Output& key) {
    return std::ranges::any_of(values, [&](const Expr& value) {
      return without_brackets(value) == without_brackets(key.value);
    });
  });
}

}  // namespace

JoinGraph::JoinGraph(const Scan& scan, const Expansion& expansion) {
  Select all = scan.select(expansion);
  groups_ = std::move(all.outputs);
  conditions_ = conjuncts_of(all.conditions);
  all.joins.insert(all.joins.begin(), {JoinClause::Kind::kLeft, std::move(all.from)});
  const std::vector<std::size_t> tables = scan.tree().tables();
  for (JoinClause& clause : all.joins) {
    const std::size_t next = nodes_.size();
    if (next < tables.size() &&
        clause.from.alias == scan.context().model.tables[tables[next]].alias)
      nodes_.push_back({tables[next]});
    owners_[aliases_.emplace_back(clause.from.alias)] = nodes_.size() - 1;
    nodes_.back().clauses.push_back(std::move(clause));
  }
  for (std::size_t at = 1; at < nodes_.size(); ++at) {
    const JoinTree::Edge& edge = scan.tree().edges[at - 1];
    Node& node = nodes_[at];
    node.parent = node_of(edge.from);
    read_keys(at);
    node.has_many_parents = edge.join->repeats_target_rows;
    node.has_one_parent =
        !node.has_many_parents && hold_primary_key(node.parent_keys, scan, edge.from);
    node.is_only_child =
        !edge.join->repeats_own_rows && hold_primary_key(node.own_keys, scan, node.table);
  }
}

void JoinGraph::read_keys(std::size_t node) {
  Node& own = nodes_[node];
  std::vector<Expr> parent_keys;
  std::vector<Expr> own_keys;
  for (auto& [left, right] : equalities_of(own.clauses.front().condition)) {
    if (read_by(left) == Nodes{node}) std::swap(left, right);
    if (read_by(left) != Nodes{own.parent} || read_by(right) != Nodes{node}) return;
    parent_keys.push_back(std::move(left));
    own_keys.push_back(std::move(right));
  }
  own.parent_keys = std::move(parent_keys);
  own.own_keys = std::move(own_keys);
}

std::size_t JoinGraph::node_of(std::size_t table) const {
  return static_cast<std::size_t>(std::ranges::find(nodes_, table, &Node::table) - nodes_.begin());
}

Names JoinGraph::aliases_of(const Nodes& nodes) const {
  Names aliases;
  for (const auto& [alias, owner] : owners_) {
    if (nodes.contains(owner)) aliases.push_back(alias);
  }
  return aliases;
}

JoinGraph::Nodes JoinGraph::read_by(const Expr& sql) const {
  Nodes nodes;
  for (const std::string& alias : aliases_read(sql, aliases_)) nodes.insert(owners_.at(alias));
  return nodes;
}

JoinGraph::Nodes JoinGraph::needed_with(Nodes wanted) const {
  wanted.insert(0);
  for (const Output& group : groups_) wanted.merge(read_by(group.value));
  for (const Expr& condition : conditions_) wanted.merge(read_by(condition));
  for (std::size_t known = 0; known < wanted.size();) {
    known = wanted.size();
    for (const std::size_t node : Nodes(wanted)) {
      wanted.insert(nodes_[node].parent);
      for (const JoinClause& clause : nodes_[node].clauses) wanted.merge(read_by(clause.condition));
    }
  }
  return wanted;
}

JoinGraph::Nodes JoinGraph::below(std::size_t top, const Nodes& nodes) const {
  Nodes found = {top};
  for (const std::size_t node : nodes) {
    if (found.contains(nodes_[node].parent)) found.insert(node);
  }
  return found;
}

bool JoinGraph::has_keys(const Nodes& nodes) const {
  return std::ranges::all_of(
      nodes, [&](std::size_t node) { return node == 0 || !nodes_[node].own_keys.empty(); });
}

Select JoinGraph::select(const Nodes& nodes) const {
  Select select;
  for (const std::size_t node : nodes)
    std::ranges::copy(nodes_[node].clauses, std::back_inserter(select.joins));
  select.from = std::move(select.joins.front().from);
  select.joins.erase(select.joins.begin());
  // A constant goes with the root.
  const auto is_own = [&](const Expr& sql) {
    const Nodes read = read_by(sql);
    return read.empty() ? nodes.contains(0) : std::ranges::includes(nodes, read);
  };
  std::ranges::copy_if(groups_, std::back_inserter(select.outputs), is_own, &Output::value);
  std::ranges::copy_if(conditions_, std::back_inserter(select.conditions), is_own);
  return select;
}

}  // namespace assay::semantic::cube
