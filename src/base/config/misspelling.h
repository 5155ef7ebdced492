#pragma once

#include <span>
#include <string>

namespace assay::config {

// Whether `variable`, which is not one of `known`, was probably meant as one. Other programs may
// have variables that start with ASSAY_, such as a Compose file's ASSAY_IMAGE.
bool is_misspelt_setting(std::string_view variable, std::span<const std::string> known);

}  // namespace assay::config
