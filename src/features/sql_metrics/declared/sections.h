#pragma once

#include "base/config/section.h"
#include "features/snapshots/definitions.h"

namespace assay::sql_metrics {

// `metrics` and `cubes` in the configuration file. Their keys are the arguments of edit_metric and
// edit_cube. What they hold is added to `target`.
config::Sections declare_sections(std::vector<snapshots::Declaration>& target);

}  // namespace assay::sql_metrics
