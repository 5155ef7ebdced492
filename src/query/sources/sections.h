#pragma once

#include "base/config/section.h"

namespace assay::sources {

// `sources` and `table_options` in the YAML file. Each stands for settings, so a flag or a variable
// stands over it.
config::Sections declare_sections();

}  // namespace assay::sources
