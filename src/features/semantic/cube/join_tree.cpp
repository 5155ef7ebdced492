#include "features/semantic/cube/join_tree.h"

#include <fmt/core.h>

#include <deque>
#include <ranges>

#include "base/text.h"

namespace assay::semantic::cube {
namespace {

using Edge = JoinTree::Edge;

struct Route {
  std::vector<Edge> edges;
  bool has_rival = false;  // Whether another is as short.
};

// Breadth first, in the order that the joins are declared in.
std::optional<Route> shortest(const Model& model, std::size_t start, std::size_t goal) {
  std::map<std::size_t, Route> routes = {{start, {}}};
  for (std::deque<std::size_t> queue = {start}; !queue.empty(); queue.pop_front()) {
    if (queue.front() == goal) return routes.at(goal);
    for (const Join& join : model.tables[queue.front()].joins) {
      Route next = routes.at(queue.front());
      next.edges.push_back({queue.front(), &join});
      const auto [known, is_new] = routes.try_emplace(join.target, next);
      if (is_new) queue.push_back(join.target);
      if (!is_new && known->second.edges.size() == next.edges.size())
        known->second.has_rival = true;
    }
  }
  return std::nullopt;
}

struct Attempt {
  JoinTree tree;
  std::string failure;
  std::vector<std::size_t> guessed;  // Tables that two routes of one length lead to.
};

// A table is joined once, so a hint's path must agree with the way that it is reached already.
bool extend(const Model& model, std::size_t from, std::size_t goal, bool is_pinned,
            Attempt& attempt) {
  JoinTree& tree = attempt.tree;
  if (!is_pinned && contains(tree.tables(), goal)) return true;
  const auto route = shortest(model, from, goal);
  if (!route) {
    attempt.failure = fmt::format("no join leads from {} to {}", model.tables[from].name,
                                  model.tables[goal].name);
    return false;
  }
  if (route->has_rival) attempt.guessed.push_back(goal);
  for (const Edge& edge : route->edges) {
    if (!contains(tree.tables(), edge.join->target)) {
      tree.edges.push_back(edge);
    } else if (is_pinned && std::ranges::count(tree.edges, edge.join, &Edge::join) == 0) {
      attempt.failure =
          fmt::format("{} would have to be joined both from {} and as {}",
                      model.tables[edge.join->target].name, model.tables[edge.from].name,
                      join(names_of(model, tree.path_to(edge.join->target)), "."));
      return false;
    }
  }
  return true;
}

Attempt grow(const Model& model, std::size_t root, const std::vector<Hint>& hints) {
  Attempt attempt{{root}};
  // Paths first, so that a table that is also named alone follows them.
  for (const bool is_path : {true, false}) {
    for (const Hint& hint : hints) {
      if ((hint.size() > 1) != is_path) continue;
      for (std::size_t at = 0; at < hint.size(); ++at) {
        if (!extend(model, at == 0 ? root : hint[at - 1], hint[at], at > 0, attempt))
          return attempt;
      }
    }
  }
  return attempt;
}

Attempt best_of(const Model& model, const std::vector<Hint>& hints, Planner& planner,
                Faults& faults) {
  std::optional<Attempt> best;
  std::vector<std::size_t> tried;
  Names failures;
  for (const Hint& hint : hints) {
    if (contains(tried, hint.front())) continue;
    tried.push_back(hint.front());
    Attempt attempt = grow(model, hint.front(), hints);
    if (!attempt.failure.empty()) {
      planner.note_rejected(
          {"", model.tables[hint.front()].name, "As the first table: " + attempt.failure + "."});
      if (!contains(failures, attempt.failure)) failures.push_back(attempt.failure);
    } else if (!best || attempt.tree.edges.size() < best->tree.edges.size()) {
      best = std::move(attempt);
    }
  }
  if (!best) {
    faults.reject(fmt::format(
        "There is no join path for {}: {}. Joins have a direction: add a member of a cube that "
        "leads to them all, or use a view.",
        join(names_of(model, tried), ", "), join(failures, "; ")));
  }
  return std::move(*best);
}

// A table that a join's condition names must come before that join.
void order_edges(const Model& model, JoinTree& tree, Faults& faults) {
  std::vector<Edge> waiting = std::exchange(tree.edges, {});
  while (!waiting.empty()) {
    const std::vector<std::size_t> joined = tree.tables();
    const auto ready = std::ranges::find_if(waiting, [&](const Edge& edge) {
      Hints needed(model);
      needed.add(Hint{edge.from});
      needed.add(edge.join->condition);
      return std::ranges::all_of(needed.all(), [&](const Hint& hint) {
        return hint.back() == edge.join->target || contains(joined, hint.back());
      });
    });
    if (ready == waiting.end())
      faults.reject("The join at " + waiting.front().join->place.text() + " waits on a later one.");
    tree.edges.push_back(*ready);
    waiting.erase(ready);
  }
}

}  // namespace

bool Hints::is_new(const Definition& definition) {
  if (unsupported_ == nullptr && !definition.unsupported.empty()) unsupported_ = &definition;
  return seen_.insert(&definition).second;
}

void Hints::add(Hint hint) {
  for (const std::size_t table : hint) is_new(model_.tables[table]);
  if (!contains(hints_, hint)) hints_.push_back(std::move(hint));
}

void Hints::add(const Fragment& sql) {
  for (const Piece& piece : sql.pieces) {
    if (piece.kind == Piece::Kind::kSource && is_new(model_.tables[piece.table]))
      add(model_.tables[piece.table].sql);
    if (piece.path.empty()) continue;
    add(piece.path);
    if (piece.kind == Piece::Kind::kMetric) add(model_.metrics[piece.index]);
    if (piece.kind == Piece::Kind::kDimension)
      add_dimension(piece.table, model_.tables[piece.table].dimensions[piece.index]);
  }
}

void Hints::add(const Metric& metric) {
  if (!is_new(metric)) return;
  add(metric.sql);
  for (const Fragment& filter : metric.filters) add(filter);
}

void Hints::add_dimension(std::size_t table, const Dimension& dimension) {
  if (!is_new(dimension)) return;
  if (dimension.is_sub_query) {
    sub_queries_.emplace_back(table, &dimension);
  } else {
    add(dimension.sql);
  }
}

void Hints::add(const Member& member) {
  const Topic& topic = model_.topic_of(member);
  if (is_new(topic) && topic.is_view) {
    for (const Member& each : topic.members) {
      if (each.path.size() > 1 && !contains(view_paths_, each.path))
        view_paths_.push_back(each.path);
    }
  }
  is_new(member);
  add(member.path);
  if (member.kind == Member::Kind::kMetric) {
    add(model_.metrics[member.index]);
  } else {
    add_dimension(member.table, model_.tables[member.table].dimensions[member.index]);
  }
}

std::vector<Hint> Hints::all() const {
  std::vector<Hint> steered = hints_;
  for (Hint& hint : steered) {
    const auto is_on_own_path = [&](const Hint& own) {
      return own.size() > 1 && contains(own, hint.front());
    };
    if (hint.size() > 1 || std::ranges::any_of(hints_, is_on_own_path)) continue;
    const auto path = std::ranges::find_if(view_paths_, is_on_own_path);
    if (path != view_paths_.end())
      hint = Hint(path->begin(), std::ranges::find(*path, hint.front()) + 1);
  }
  return steered;
}

JoinTree JoinTree::choose(const Model& model, Hints& hints, Planner& planner, Faults& faults) {
  Attempt attempt = best_of(model, hints.all(), planner, faults);
  const auto lacks = [&](const Hint& hint) {
    return !contains(attempt.tree.tables(), hint.back());
  };
  while (true) {
    for (const Edge& edge : attempt.tree.edges) {
      hints.add(Hint{edge.join->target});
      hints.add(edge.join->condition);
      if (!edge.join->unsupported.empty())
        faults.reject(refusal_of(*edge.join), ErrorCode::kNotAllowed);
    }
    if (std::ranges::none_of(hints.all(), lacks)) break;
    attempt = best_of(model, hints.all(), planner, faults);
  }
  if (hints.unsupported() != nullptr)
    faults.reject(refusal_of(*hints.unsupported()), ErrorCode::kNotAllowed);
  for (const std::size_t table : attempt.guessed) {
    planner.warn(fmt::format(
        "Several join paths of one length lead to {}. As in Cube, the first was taken: {}. A view "
        "can set another.",
        model.tables[table].name, join(names_of(model, attempt.tree.path_to(table)), ".")));
  }
  order_edges(model, attempt.tree, faults);
  return std::move(attempt.tree);
}

// Seen from `table`, the edges on its path from the root are walked backwards, and the rest
// forwards.
bool JoinTree::repeats(std::size_t table) const {
  const std::vector<std::size_t> path = path_to(table);
  return std::ranges::any_of(edges, [&](const Edge& edge) {
    return contains(path, edge.join->target) ? edge.join->repeats_target_rows
                                             : edge.join->repeats_own_rows;
  });
}

std::vector<std::size_t> JoinTree::tables() const {
  std::vector<std::size_t> all = {root};
  for (const Edge& edge : edges) all.push_back(edge.join->target);
  return all;
}

std::vector<std::size_t> JoinTree::path_to(std::size_t table) const {
  std::vector<std::size_t> path = {table};
  for (const Edge& edge : std::views::reverse(edges)) {
    if (edge.join->target == path.front()) path.insert(path.begin(), edge.from);
  }
  return path;
}

Names names_of(const Model& model, std::span<const std::size_t> tables) {
  Names names;
  for (const std::size_t table : tables) names.push_back(model.tables[table].name);
  return names;
}

}  // namespace assay::semantic::cube
