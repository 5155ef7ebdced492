#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

namespace assay::marketing {

// A directed graph of causes. Its nodes are numbered in the order of their first mention.
class Dag {
 public:
  using Nodes = std::set<std::size_t>;

  // The node of that name, which is added if it is new. Letter case does not matter.
  std::size_t node(std::string_view name);
  std::optional<std::size_t> find(std::string_view name) const;
  void add_edge(std::size_t from, std::size_t to);

  std::size_t size() const { return names_.size(); }
  const std::string& name(std::size_t node) const { return names_[node]; }
  const Nodes& children(std::size_t node) const { return children_[node]; }

  // The nodes that one edge or more lead to, so a node on a cycle is among its own.
  Nodes descendants(std::size_t node) const;
  // A shortest directed path, as "a -> b -> c". Empty when there is none.
  std::string path(std::size_t from, std::size_t to) const;

  // A path that enters `cause` from behind and reaches `effect`, and that `given` does not block,
  // as "a <- b -> c". Empty when they are d-separated once the edges out of `cause` are cut. The
  // graph must have no cycle.
  std::string open_back_door(std::size_t cause, std::size_t effect, const Nodes& given) const;

  // Some of `usable` that would block every such path when added to `given`, none of which can be
  // spared. Nothing when no choice of them would.
  std::optional<Nodes> closing_set(std::size_t cause, std::size_t effect, const Nodes& given,
                                   const Nodes& usable) const;

 private:
  std::vector<std::string> names_;
  std::vector<Nodes> children_;
  std::vector<Nodes> parents_;
};

}  // namespace assay::marketing
