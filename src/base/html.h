#pragma once

#include <string>
#include <string_view>

namespace assay {

// Escapes `text` for the text of a page, and for an attribute in double quotes.
std::string escaped(std::string_view text);

}  // namespace assay
