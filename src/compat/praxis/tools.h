#pragma once

#include "features/semantic/layer/runner.h"
#include "server/mcp/registry.h"

namespace assay::compat::praxis {

// search_model, describe_model and run_query, which answer in text. None takes SQL.
// `runner` must outlive the registry.
void add_tools(mcp::Registry& registry, const semantic::Runner& runner);

}  // namespace assay::compat::praxis
