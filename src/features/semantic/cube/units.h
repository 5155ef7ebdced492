#pragma once

#include <string>

#include "features/semantic/cube/yaml.h"

namespace assay::semantic::cube {

// The unit that a measure or a dimension declares, as Definition::unit has it.
std::string read_unit(const Node& member);

}  // namespace assay::semantic::cube
