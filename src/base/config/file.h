#pragma once

#include "base/config/layer.h"

namespace assay::config {

// Throws INVALID_ARGUMENT naming the file and the line.
Layer yaml_layer(const fs::path& file);

}  // namespace assay::config
