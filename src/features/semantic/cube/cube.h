#pragma once

#include "features/semantic/plan/plan.h"
#include "features/semantic/query.h"
#include "platform/watched_files/load_pass.h"

// Cube's YAML models, and Cube's rules for joining them.
namespace assay::semantic::cube {

// Loads YAML files, and folders with such files at any depth. `sources` has the source of some of
// the paths. A fault disables what it touches. Throws UNAVAILABLE if there is no cube at all.
Model load(watched_files::LoadPass& pass, std::span<const fs::path> paths,
           const std::map<fs::path, std::string>& sources);

// Throws a Rejection, which also holds the `faults` found so far.
Plan plan(const Model& model, const Query& query, Faults& faults);

}  // namespace assay::semantic::cube
