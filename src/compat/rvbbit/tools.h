#pragma once

#include "base/error.h"
#include "server/mcp/registry.h"

namespace assay::compat::rvbbit {

// Adds RVBBIT's tools for discovery and SQL. They call assay's in `own`, which must outlive them.
void add_tools(mcp::Registry& registry, const mcp::Registry& own);

// RVBBIT's code for a failure of that tool.
std::string code_for(std::string_view tool, const Error& error);

}  // namespace assay::compat::rvbbit
