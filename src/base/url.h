#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace assay {

// Nothing when an escape is malformed.
std::optional<std::string> percent_decode(std::string_view text);

}  // namespace assay
