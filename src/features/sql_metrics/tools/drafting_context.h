#pragma once

#include "features/sql_metrics/tools/tools.h"

namespace assay::sql_metrics {

// What an assistant needs to draft a metric or a cube on `subject`: the tables that fit, with their
// columns, what is defined already, and how a draft is written.
json::Object drafting_context(snapshots::Kind kind, const std::string& subject,
                              std::span<const std::string> seeds, const std::string& schema,
                              catalog::Finder& finder, const CallContext& context);

}  // namespace assay::sql_metrics
