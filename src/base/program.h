#pragma once

#include <string_view>

#include "base/file.h"

namespace assay {

std::string_view program_version();
// The running program's own file.
fs::path program_path();

}  // namespace assay
