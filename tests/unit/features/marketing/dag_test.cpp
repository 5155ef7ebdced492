#include "features/marketing/dag.h"

#include <algorithm>

#include "support/property.h"

namespace assay::marketing {
namespace {

using test::any_between;

// By the definition: every simple path that starts with an arrow into the cause is tried.
class BruteForce {
 public:
  BruteForce(const Dag& dag, std::size_t effect, Dag::Nodes given)
      : dag_(dag), effect_(effect), given_(std::move(given)) {}

  bool has_open_path(std::vector<std::size_t> path) const {
    if (path.back() == effect_) return is_open(path);
    for (std::size_t next = 0; next < dag_.size(); ++next) {
      const bool is_joined =
          has_edge(next, path.back()) || (path.size() > 1 && has_edge(path.back(), next));
      if (!is_joined || std::ranges::count(path, next) > 0) continue;
      path.push_back(next);
      if (has_open_path(path)) return true;
      path.pop_back();
    }
    return false;
  }

 private:
  bool has_edge(std::size_t from, std::size_t to) const { return dag_.children(from).contains(to); }

  bool is_open(const std::vector<std::size_t>& path) const {
    for (std::size_t at = 1; at + 1 < path.size(); ++at) {
      const bool is_collider = has_edge(path[at - 1], path[at]) && has_edge(path[at + 1], path[at]);
      if (is_collider ? !reaches_given(path[at], path.front()) : given_.contains(path[at]))
        return false;
    }
    return true;
  }

  bool reaches_given(std::size_t node, std::size_t cause) const {
    return given_.contains(node) ||
           (node != cause && std::ranges::any_of(dag_.children(node), [&](std::size_t child) {
              return reaches_given(child, cause);
            }));
  }

  const Dag& dag_;
  std::size_t effect_;
  Dag::Nodes given_;
};

Dag any_dag(int size) {
  Dag dag;
  for (int to = 0; to < size; ++to) {
    dag.node(std::to_string(to));
    for (int from = 0; from < to; ++from) {
      if (any_between(0, 2) == 0) dag.add_edge(from, to);
    }
  }
  return dag;
}

TEST(Dag, FindsABackDoorExactlyWhenBruteForceDoes) {
  test::check_property(
      [] {
        const int size = any_between(3, 8);
        const Dag dag = any_dag(size);
        const int cause = any_between(0, size - 2);
        const int effect = any_between(cause + 1, size - 1);
        Dag::Nodes given;
        Dag::Nodes usable;
        for (int node = 0; node < size; ++node) {
          if (node != cause && node != effect)
            (any_between(0, 2) == 0 ? given : usable).insert(node);
        }
        const std::vector<std::size_t> start(1, cause);
        RC_ASSERT(dag.open_back_door(cause, effect, given).empty() !=
                  BruteForce(dag, effect, given).has_open_path(start));
        if (const auto closing = dag.closing_set(cause, effect, given, usable)) {
          given.insert(closing->begin(), closing->end());
          RC_ASSERT(!BruteForce(dag, effect, given).has_open_path(start));
        }
      },
      1500);
}

}  // namespace
}  // namespace assay::marketing
