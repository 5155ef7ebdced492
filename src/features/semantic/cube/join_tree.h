#pragma once

#include "features/semantic/plan/planner.h"

namespace assay::semantic::cube {

// A table that a query needs, after any that it must be reached through.
using Hint = std::vector<std::size_t>;

class Hints {
 public:
  explicit Hints(const Model& model) : model_(model) {}

  void add(Hint hint);
  // Each add() adds the tables that its argument's SQL refers to, at any depth.
  void add(const Fragment& sql);
  void add(const Metric& metric);
  void add(const Member& member);

  // A table that is named alone follows the join path of a view that is in use, as in Cube.
  std::vector<Hint> all() const;
  // The dimensions met on the way that are computed by a query of their own, with their tables.
  const std::vector<std::pair<std::size_t, const Dimension*>>& sub_queries() const {
    return sub_queries_;
  }
  bool has_met(const Definition& definition) const { return seen_.contains(&definition); }
  // The first definition met that has a feature that assay lacks. May be null.
  const Definition* unsupported() const { return unsupported_; }

 private:
  bool is_new(const Definition& definition);
  void add_dimension(std::size_t table, const Dimension& dimension);

  const Model& model_;
  std::vector<Hint> hints_;
  std::vector<Hint> view_paths_;
  std::set<const Definition*> seen_;
  std::vector<std::pair<std::size_t, const Dimension*>> sub_queries_;
  const Definition* unsupported_ = nullptr;
};

// Tables, each joined to an earlier one.
struct JoinTree {
  struct Edge {
    std::size_t from = 0;
    const Join* join = nullptr;
  };

  // The tree with the fewest joins that starts at a hinted table, as Cube chooses it. Throws a
  // Rejection when there is none.
  static JoinTree choose(const Model& model, Hints& hints, Planner& planner, Faults& faults);

  // Whether a row of `table` can come up more than once.
  bool repeats(std::size_t table) const;
  std::vector<std::size_t> tables() const;
  // The tables from the root to `table`.
  std::vector<std::size_t> path_to(std::size_t table) const;

  std::size_t root = 0;
  std::vector<Edge> edges;
};

Names names_of(const Model& model, std::span<const std::size_t> tables);

}  // namespace assay::semantic::cube
