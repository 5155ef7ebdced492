#pragma once

#include "features/semantic/cube/scan.h"

// Multi-stage measures: those that are computed at other groups than the query's.
namespace assay::semantic::cube {

// Finishes a kStaged metric whose SQL and filters are linked. `resolve` ties a name to its member.
// Throws UNAVAILABLE, naming file and line.
void link_stage(Metric& metric, const std::function<void(Piece&)>& resolve);

// A kStaged metric as `column`, with a row for each of the query's groups.
Totals plan_stage(const Scan& scan, const Metric& metric, const std::vector<Shift>& shifts,
                  const std::string& column);

}  // namespace assay::semantic::cube
