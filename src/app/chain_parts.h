#pragma once

#include "app/assembly.h"

namespace assay::app {

// With a chain that has a node: the contract tools, and the scans if they are enabled.
void offer_chain_tools(const Settings& settings, Assembly& assembly);

// Waits for the scans that this process runs.
void finish_scans(Assembly& assembly);

}  // namespace assay::app
