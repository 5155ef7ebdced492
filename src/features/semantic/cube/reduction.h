#pragma once

#include "features/semantic/cube/join_graph.h"

namespace assay::semantic::cube {

// A way to join a scan's tables in which the branches shrink first. Each branch becomes a row for
// each combination of its join's keys and its groups, so it cannot repeat a row of the core in a
// group.
class Reduction {
 public:
  using Nodes = JoinGraph::Nodes;

  // The core is `node`, and those of `needed` that have at most one row for each of its rows.
  // Nothing if a group, a condition or a join cannot be kept to one branch or to the core.
  static std::optional<Reduction> around(const JoinGraph& graph, std::size_t node,
                                         const Nodes& needed);
  // The core is `node` and the tables below it.
  static std::optional<Reduction> above(const JoinGraph& graph, std::size_t node,
                                        const Nodes& needed);

  const Nodes& core() const { return core_; }
  // The branch that has the root. Empty if the core has it.
  const Nodes& trunk() const { return trunk_; }
  // Whether a branch other than the trunk gives any of the groups.
  bool has_groups_in_branch() const;

  // The groups of the joined and filtered rows. `partials` are aggregates over the trunk, and each
  // is replaced by its column.
  Select select(const Context& context, std::span<Output> partials = {}) const;

 private:
  Reduction(const JoinGraph& graph, Nodes core, const Nodes& needed);

  std::optional<Reduction> if_sound(const Nodes& needed) &&;
  void start_from_trunk(const Context& context, std::span<Output> partials, Select& rows) const;
  void join_branch(const Context& context, const Nodes& branch, Select& rows) const;
  Relation unmatched(const Context& context, const Nodes& branch,
                     std::vector<Output> outputs) const;

  const JoinGraph* graph_;
  Nodes core_;
  Nodes trunk_;
  std::vector<Nodes> branches_;
};

}  // namespace assay::semantic::cube
