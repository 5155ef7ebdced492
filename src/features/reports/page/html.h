#pragma once

#include <string_view>

#include "base/html.h"

namespace assay::reports {

// Whether a page may link to `address`: the web, mail, or a place in the page.
bool is_safe_link(std::string_view address);
// Whether `address` holds the picture itself. A page shows no other, since it must work offline.
bool is_inline_image(std::string_view address);

}  // namespace assay::reports
