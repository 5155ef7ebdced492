#pragma once

#include "features/semantic/plan/plan.h"
#include "features/semantic/query.h"
#include "platform/watched_files/load_pass.h"

// dbt's semantic manifests, and MetricFlow's rules for answering from them.
namespace assay::semantic::dbt {

// Throws UNAVAILABLE, naming file and line.
Model load(watched_files::Artifact file);

// Throws a Rejection, which also holds the `faults` found so far.
Plan plan(const Model& model, const Query& query, Faults& faults);

// What `metric` can be grouped by, without grains.
std::vector<std::string> dimensions_for(const Model& model, const Metric& metric);
// The grains of a metric's metric_time.
std::vector<std::string> grains_for(const Model& model, const Metric& metric);
// Whether a metric has no value without a grouping by its time.
bool needs_time(const Model& model, const Metric& metric);

}  // namespace assay::semantic::dbt
