#pragma once

#include "features/sql_metrics/tools/tools.h"

namespace assay::monitor {

// What an assistant needs to draft a metric or a cube on `subject`: the tables that fit, with their
// columns, what is defined already, and how a draft is written.
json::Object material_for(Kind kind, const std::string& subject, std::span<const std::string> seeds,
                          const std::string& schema, catalog::Finder& finder,
                          const Control& control);

}  // namespace assay::monitor
