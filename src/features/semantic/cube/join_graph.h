#pragma once

#include "features/semantic/cube/scan.h"

namespace assay::semantic::cube {

// A scan's SELECT, taken apart by table. Tables are known by their position in the order of the
// joins, so the root is 0 and each comes after its parent.
class JoinGraph {
 public:
  using Nodes = std::set<std::size_t>;

  struct Node {
    std::size_t table = 0;
    std::size_t parent = 0;
    std::vector<JoinClause> clauses;  // Its own, then those of its sub-queries.
    // The values that its join sets equal. Empty if that join has another form.
    std::vector<Expr> parent_keys;
    std::vector<Expr> own_keys;
    bool has_one_parent = false;  // Both by the relationship and by the primary keys.
    bool is_only_child = false;
    bool has_many_parents = false;  // By the relationship.
  };

  JoinGraph(const Scan& scan, const Expansion& expansion);

  const Node& operator[](std::size_t node) const { return nodes_[node]; }
  const std::vector<Output>& groups() const { return groups_; }
  const std::vector<Expr>& conditions() const { return conditions_; }

  std::size_t node_of(std::size_t table) const;
  Names aliases_of(const Nodes& nodes) const;
  Nodes read_by(const Expr& sql) const;
  // `wanted`, the tables of the groups and conditions, and all that they are joined through. The
  // rest can only repeat rows, since every join is a left join.
  Nodes needed_with(Nodes wanted) const;
  // Those of `nodes` that are `top`, or are joined through it.
  Nodes below(std::size_t top, const Nodes& nodes) const;
  // Whether each join among them sets keys equal, and no more.
  bool has_keys(const Nodes& nodes) const;

  // The first of `nodes` joined to the others, with the groups and conditions that read no other.
  Select select(const Nodes& nodes) const;

 private:
  void read_keys(std::size_t node);

  std::vector<Node> nodes_;
  std::vector<Output> groups_;
  std::vector<Expr> conditions_;
  Names aliases_;
  std::map<std::string, std::size_t> owners_;  // By alias.
};

}  // namespace assay::semantic::cube
