#pragma once

#include <string>
#include <string_view>

namespace assay {

// In lower-case hexadecimal.
std::string sha256(std::string_view bytes);

// `prefix` and 16 random hexadecimal digits.
std::string random_id(std::string_view prefix);

}  // namespace assay
