#pragma once

#include "features/marketing/tools/model_store.h"
#include "server/mcp/registry.h"

namespace assay::marketing {

// `models` must outlive the registry.

void add_fit_tool(mcp::Registry& registry, ModelStore& models);
void add_causal_tool(mcp::Registry& registry, ModelStore& models);
void add_budget_tool(mcp::Registry& registry, ModelStore& models);
void add_attribution_tool(mcp::Registry& registry, ModelStore& models);
void add_reconciling_tool(mcp::Registry& registry, ModelStore& models);

// The most by which a reallocation moves any one spend.
inline constexpr double kMaxShift = 0.3;

}  // namespace assay::marketing
