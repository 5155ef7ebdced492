#pragma once

#include "app/assembly.h"
#include "features/apps/apps.h"

namespace assay::app {

apps::Shell shell();
const char* frame_runtime();
// The dashboards' tools, and the apps that the other tools in the registry make possible.
void offer_pages(const Settings& settings, Assembly& assembly);

}  // namespace assay::app
