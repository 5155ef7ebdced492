#pragma once

#include <string_view>

#include "base/html.h"

namespace assay::reports {

// Whether a page may link to it: the web, mail, or a place in the page.
bool is_safe_link(std::string_view address);
// Whether a page may show it. Only a picture that is in the address itself needs no network.
bool is_inline_image(std::string_view address);

}  // namespace assay::reports
