#pragma once

#include "query/warehouse/origin.h"

namespace assay::warehouse {

// The names of the policy's rules under which `origins` were read, each once.
std::vector<std::string> rules_of(std::span<const Origin> origins);

}  // namespace assay::warehouse
