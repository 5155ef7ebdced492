#pragma once

#include "app/settings.h"
#include "server/mcp/registry.h"

namespace assay::app {

// Whoever asks for a tool that the settings leave out is told what to set.
void explain_absent_tools(mcp::Registry& registry, const Settings& settings);

}  // namespace assay::app
