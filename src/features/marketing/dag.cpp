#include "features/marketing/dag.h"

#include <deque>
#include <map>

#include "base/text.h"

namespace assay::marketing {

std::optional<std::size_t> Dag::find(std::string_view name) const {
  for (std::size_t at = 0; at < size(); ++at) {
    if (equals_ignoring_case(names_[at], trim(name))) return at;
  }
  return std::nullopt;
}

std::size_t Dag::node(std::string_view name) {
  if (const auto known = find(name)) return *known;
  names_.emplace_back(trim(name));
  children_.emplace_back();
  parents_.emplace_back();
  return size() - 1;
}

void Dag::add_edge(std::size_t from, std::size_t to) {
  children_[from].insert(to);
  parents_[to].insert(from);
}

Dag::Nodes Dag::descendants(std::size_t node) const {
  Nodes found;
  for (std::vector<std::size_t> open = {node}; !open.empty();) {
    const std::size_t next = open.back();
    open.pop_back();
    for (const std::size_t child : children_[next]) {
      if (found.insert(child).second) open.push_back(child);
    }
  }
  return found;
}

std::string Dag::path(std::size_t from, std::size_t to) const {
  Nodes seen;
  for (std::deque<std::pair<std::size_t, std::string>> open = {{from, name(from)}}; !open.empty();
       open.pop_front()) {
    for (const std::size_t child : children_[open.front().first]) {
      std::string longer = open.front().second + " -> " + name(child);
      if (child == to) return longer;
      if (seen.insert(child).second) open.emplace_back(child, std::move(longer));
    }
  }
  return {};
}

// Bayes ball: a given node stops a ball that passes through it, and sends back one that comes down.
std::string Dag::open_back_door(std::size_t cause, std::size_t effect, const Nodes& given) const {
  struct Ball {
    std::size_t node;
    bool goes_up;
    std::string way;
  };
  std::set<std::pair<std::size_t, bool>> seen;
  for (std::deque<Ball> open = {{cause, true, name(cause)}}; !open.empty(); open.pop_front()) {
    const Ball& ball = open.front();
    if (ball.node == effect) return ball.way;
    const auto pass = [&](const Nodes& others, bool goes_up) {
      for (const std::size_t other : others) {
        if (other != cause && seen.emplace(other, goes_up).second)
          open.push_back({other, goes_up, ball.way + (goes_up ? " <- " : " -> ") + name(other)});
      }
    };
    const bool is_given = given.contains(ball.node);
    if (ball.goes_up != is_given) pass(parents_[ball.node], /*goes_up=*/true);
    if (!is_given && ball.node != cause) pass(children_[ball.node], /*goes_up=*/false);
  }
  return {};
}

std::optional<Dag::Nodes> Dag::closing_set(std::size_t cause, std::size_t effect,
                                           const Nodes& given, const Nodes& usable) const {
  // If any choice separates them, all the usable ancestors do.
  const Nodes later = descendants(cause);
  Nodes all = given;
  for (const std::size_t node : usable) {
    const Nodes below = descendants(node);
    const bool is_ancestor =
        below.contains(cause) || below.contains(effect) ||
        std::ranges::any_of(given, [&](std::size_t each) { return below.contains(each); });
    if (is_ancestor && node != cause && node != effect && !later.contains(node)) all.insert(node);
  }
  if (!open_back_door(cause, effect, all).empty()) return std::nullopt;
  Nodes added;
  for (const std::size_t node : Nodes(all)) {
    if (given.contains(node)) continue;
    all.erase(node);
    if (!open_back_door(cause, effect, all).empty()) all.insert(*added.insert(node).first);
  }
  return added;
}

}  // namespace assay::marketing
