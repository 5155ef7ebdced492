#pragma once

#include <functional>

#include "features/semantic/plan/planner.h"

namespace assay::semantic {

// A table, and others that are joined to it by keys. Each is read in a step of its own, since its
// author's SQL names its columns without saying whose they are.
class JoinedTables {
 public:
  static constexpr std::size_t kRoot = 0;

  // With `quotes_names`, a lone name in an author's SQL is quoted.
  explicit JoinedTables(const Table& root, bool quotes_names = false);

  // The table that `route` leads to, and whether it is new and still needs its condition.
  std::pair<std::size_t, bool> attach(const std::string& route, const Table& table,
                                      JoinClause::Kind kind);
  // Attaches a step that has been made already. It still needs its condition.
  std::size_t attach(const Relation& step, JoinClause::Kind kind);
  void require(std::size_t node, Expr condition);

  // Has join() take the rows that `choose` makes of a joined table's step.
  using Choice = std::function<Relation(const Relation&)>;
  void narrow(std::size_t node, Choice choose) { nodes_[node].choose = std::move(choose); }

  // An author's SQL, as a table's own step reads it.
  Expr own(const Table& table, const Fragment& sql) const;
  // Has the table's step give `value`. Returns that column, as it is named in join().
  Expr give(std::size_t node, const std::string& name, Expr value);
  // Has join() give `value`.
  void output(const std::string& name, Expr value);

  // The root's step, for a caller to finish.
  Select root_select() const;
  // `rows` has the root's columns. It is returned as it is when there is nothing to join.
  Relation join(Planner& planner, const Relation& rows) const;

 private:
  struct Node {
    const Table* table = nullptr;
    std::string route;
    std::string step;  // In place of a table.
    JoinClause::Kind kind = JoinClause::Kind::kLeft;
    std::vector<Output> outputs;
    std::vector<Expr> conditions;
    Choice choose;
  };

  std::string alias(std::size_t node) const;
  static Select select_of(const Node& node);

  std::vector<Node> nodes_;
  std::vector<Output> outputs_;
  bool quotes_names_;
};

}  // namespace assay::semantic
