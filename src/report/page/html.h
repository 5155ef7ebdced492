#pragma once

#include <string>
#include <string_view>

namespace assay::report {

// For text, and for an attribute in double quotes.
std::string escaped(std::string_view text);

// Whether a page may link to it: the web, mail, or a place in the page.
bool is_safe_link(std::string_view address);
// Whether a page may show it. Only a picture that is in the address itself needs no network.
bool is_inline_image(std::string_view address);

}  // namespace assay::report
