#include "features/semantic/plan/joined_tables.h"

#include <fmt/core.h>

namespace assay::semantic {
namespace {

void put(std::vector<Output>& outputs, const std::string& name, Expr value) {
  if (std::ranges::count(outputs, name, &Output::name) == 0)
    outputs.push_back({name, std::move(value)});
}

}  // namespace

JoinedTables::JoinedTables(const Table& root, bool quotes_names)
    : nodes_{{&root}}, quotes_names_(quotes_names) {}

std::pair<std::size_t, bool> JoinedTables::attach(const std::string& route, const Table& table,
                                                  JoinClause::Kind kind) {
  const auto known = std::ranges::find(nodes_, route, &Node::route);
  if (known != nodes_.end()) return {known - nodes_.begin(), false};
  nodes_.push_back({&table, route, {}, kind});
  return {nodes_.size() - 1, true};
}

std::size_t JoinedTables::attach(const Relation& step, JoinClause::Kind kind) {
  nodes_.push_back({nullptr, step.step, step.step, kind});
  return nodes_.size() - 1;
}

void JoinedTables::require(std::size_t node, Expr condition) {
  nodes_[node].conditions.push_back(std::move(condition));
}

Expr JoinedTables::own(const Table& table, const Fragment& sql) const {
  return written(sql, table.relation.table, quotes_names_);
}

Expr JoinedTables::give(std::size_t node, const std::string& name, Expr value) {
  put(nodes_[node].outputs, name, std::move(value));
  return column(alias(node), name);
}

void JoinedTables::output(const std::string& name, Expr value) {
  put(outputs_, name, std::move(value));
}

std::string JoinedTables::alias(std::size_t node) const {
  if (!nodes_[node].step.empty()) return nodes_[node].step;
  return node == kRoot ? "_rows" : fmt::format("_joined_{}", node);
}

Select JoinedTables::select_of(const Node& node) {
  const sql::TableName& relation = node.table->relation;
  Expr name{Expr::Kind::kName, relation.table};
  if (!relation.database.empty())
    name = sequence({{Expr::Kind::kName, relation.database}, verbatim("."), std::move(name)});
  return {node.outputs, {From::Kind::kTable, relation.table, std::move(name)}};
}

Select JoinedTables::root_select() const {
  return select_of(nodes_.front());
}

Relation JoinedTables::join(Planner& planner, const Relation& rows) const {
  if (nodes_.size() == 1) return rows;
  Select select{{}, {.alias = alias(kRoot), .step = rows.step}};
  for (const std::string& name : rows.columns)
    put(select.outputs, name, column(alias(kRoot), name));
  for (const Output& each : outputs_) put(select.outputs, each.name, each.value);
  std::string names;
  for (std::size_t at = 1; at < nodes_.size(); ++at) {
    const Node& node = nodes_[at];
    std::string step = node.step;
    if (step.empty()) {
      const Relation read =
          planner.add(node.table->name, "Read " + node.table->name + ".", select_of(node));
      step = node.choose ? node.choose(read).step : read.step;
    }
    names += (at == 1 ? "" : ", ") + (node.table == nullptr ? step : node.table->name);
    select.joins.push_back(
        {node.kind, {.alias = alias(at), .step = step}, all_of(node.conditions)});
  }
  return planner.add("joined", "Join " + names + ".", std::move(select));
}

}  // namespace assay::semantic
