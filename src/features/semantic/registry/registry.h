#pragma once

#include "features/semantic/plan/plan.h"
#include "features/semantic/query.h"
#include "platform/watched_files/load_pass.h"

// Cerebro's semantic registries, in which only what is approved may run.
namespace assay::semantic::registry {

inline constexpr std::string_view kCoverageGap = "semantic_coverage_gap";

// Throws UNAVAILABLE, naming file and line.
Model load(watched_files::Artifact registry);

// Throws a Rejection, which also holds the `faults` found so far. With `quotes_names`, a column's
// bare name is quoted and qualified, in case it is a keyword or has capitals.
Plan plan(const Model& model, const Query& query, Faults& faults, bool quotes_names = false);

// The metrics with that name, else with it as an alias or a synonym. More than one is an ambiguity.
std::vector<const Metric*> metrics_called(const Model& model, std::string_view name);

// Why the metric may not run, or nothing.
std::string objection_to(const Model& model, const Metric& metric, bool allows_candidates);

}  // namespace assay::semantic::registry
