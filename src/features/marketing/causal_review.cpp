#include "features/marketing/causal_review.h"

#include <fmt/core.h>

#include "base/text.h"

namespace assay::marketing {
namespace {

Dag::Nodes regressor_nodes(const CausalClaim& claim) {
  Dag::Nodes all = claim.media;
  all.insert(claim.controls.begin(), claim.controls.end());
  return all;
}

Check check_cycles(const Dag& dag) {
  for (std::size_t node = 0; node < dag.size(); ++node) {
    if (const std::string cycle = dag.path(node, node); !cycle.empty())
      return {"acyclic", false, "There is a cycle: " + cycle + ".",
              "Split one of them into an earlier and a later variable, or use its lagged value."};
  }
  return {"acyclic", true, "There is no cycle."};
}

Check check_time_order(const CausalClaim& claim) {
  const Dag& dag = claim.dag;
  for (const std::size_t regressor : regressor_nodes(claim)) {
    if (const std::string path = dag.path(claim.outcome, regressor); !path.empty())
      return {"time_order", false, "The outcome causes a regressor: " + path + ".",
              fmt::format("Leave {} out, or use a measure of it that is set before the outcome.",
                          dag.name(regressor))};
  }
  for (const auto& [cause, time] : claim.times) {
    for (const std::size_t effect : dag.descendants(cause)) {
      const auto then = claim.times.find(effect);
      if (then != claim.times.end() && then->second < time)
        return {"time_order", false,
                "A cause comes after its effect: " + dag.path(cause, effect) + ".",
                "Turn the arrow round, or correct the times."};
    }
  }
  return {"time_order", true, "No cause comes after its effect."};
}

Check check_nesting(const CausalClaim& claim) {
  const Dag& dag = claim.dag;
  Dag parts;
  for (std::size_t node = 0; node < dag.size(); ++node) parts.node(dag.name(node));
  for (const auto& [whole, own] : claim.contains) {
    for (const std::size_t part : own) parts.add_edge(whole, part);
  }
  const Dag::Nodes regressors = regressor_nodes(claim);
  for (const std::size_t first : regressors) {
    const Dag::Nodes within = parts.descendants(first);
    const Dag::Nodes later = claim.media.contains(first) ? dag.descendants(first) : Dag::Nodes();
    for (const std::size_t second : regressors) {
      if (within.contains(second))
        return {"nested_regressors", false,
                fmt::format("{} contains {}.", dag.name(first), dag.name(second)),
                "Subtract the part from the whole, or fit only one of them."};
      if (second != first && later.contains(second))
        return {"nested_regressors", false,
                "One regressor is an effect of a medium: " + dag.path(first, second) + ".",
                fmt::format("Leave {} out: holding it fixed hides part of what {} does.",
                            dag.name(second), dag.name(first))};
    }
  }
  return {"nested_regressors", true, "No regressor is a part or an effect of a medium."};
}

Check check_paths(const CausalClaim& claim) {
  for (const std::size_t medium : claim.media) {
    if (!claim.dag.descendants(medium).contains(claim.outcome))
      return {"media_reach_outcome", false,
              fmt::format("No arrow leads from {} to {}, so the graph says that it has no effect.",
                          claim.dag.name(medium), claim.dag.name(claim.outcome)),
              "Add that arrow, or leave the medium out of the model."};
  }
  return {"media_reach_outcome", true, "Each medium has a path to the outcome."};
}

Check check_back_doors(const CausalClaim& claim) {
  const Dag& dag = claim.dag;
  Dag::Nodes usable;
  for (std::size_t node = 0; node < dag.size(); ++node) usable.insert(node);
  std::erase_if(usable, [&](std::size_t node) { return claim.unobserved.contains(node); });
  // A control that any medium causes would fail the check before this one.
  for (const std::size_t medium : claim.media) {
    for (const std::size_t later : dag.descendants(medium)) usable.erase(later);
  }
  std::vector<std::string> paths;
  std::vector<std::string> fixes;
  for (const std::size_t medium : claim.media) {
    Dag::Nodes given = regressor_nodes(claim);
    given.erase(medium);
    const std::string path = dag.open_back_door(medium, claim.outcome, given);
    if (path.empty()) continue;
    paths.push_back(path);
    const auto closing = dag.closing_set(medium, claim.outcome, given, usable);
    std::vector<std::string> names;
    for (const std::size_t node : closing.value_or(Dag::Nodes())) names.push_back(dag.name(node));
    const std::string fix =
        closing ? "Add " + join(names, ", ") + " to the controls."
                : fmt::format(
                      "No observed control closes it for {}: leave out a control that opens it, "
                      "pause or stagger the "
                      "spend as an experiment, split by segment, or measure a front-door variable.",
                      dag.name(medium));
    if (!contains(fixes, fix)) fixes.push_back(fix);
  }
  if (paths.empty()) return {"back_doors", true, "The regressors block every back door."};
  return {"back_doors", false, "Open: " + join(paths, "; ") + ".", join(fixes, " ")};
}

}  // namespace

std::vector<Check> review(const CausalClaim& claim) {
  const Check cycles = check_cycles(claim.dag);
  return {cycles,
          check_time_order(claim),
          check_nesting(claim),
          cycles.has_passed ? check_back_doors(claim)
                            : Check{"back_doors", false, "They cannot be judged with a cycle.",
                                    "Remove the cycle."},
          {"non_media_control", !claim.controls.empty(),
           fmt::format("Controls in the graph: {}.", claim.controls.size()),
           "Add what else moves the outcome, such as price, trend or season, to the graph and to "
           "the controls."},
          check_paths(claim)};
}

}  // namespace assay::marketing
