#pragma once

#include "features/grafana/intent.h"
#include "features/grafana/plugin.h"

namespace assay::grafana {

// Grafana's JSON model, without an id or a version. The same input gives the same bytes.
json::Object compile(const Intent& intent, const Plugin& plugin, std::int64_t schema_version);
// The layout of a compiled model as text, with a line for each row of panels.
std::string sketch(const json::Object& model);

}  // namespace assay::grafana
