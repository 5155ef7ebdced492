#pragma once

#include <string>
#include <string_view>

namespace assay::engine {

// A warning about how a file is read, for a caller to whom none of its cells may be quoted.
std::string without_values(std::string_view warning);

}  // namespace assay::engine
