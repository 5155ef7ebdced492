#pragma once

#include "toolkit/module.h"

namespace assay::app {

// Adds every feature and every profile.
void add_modules(toolkit::Modules& modules);

}  // namespace assay::app
