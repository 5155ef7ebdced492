#include "features/reports/page/html.h"

#include "base/text.h"

namespace assay::reports {

bool is_safe_link(std::string_view address) {
  const std::string start = to_lower(address.substr(0, 8));
  return start.starts_with("https://") || start.starts_with("http://") ||
         start.starts_with("mailto:") || start.starts_with('#');
}

bool is_inline_image(std::string_view address) {
  const std::string start = to_lower(address.substr(0, 16));
  return std::ranges::any_of(std::array{"png;", "jpeg;", "gif;", "webp;"}, [&](const char* type) {
    return start.starts_with(std::string("data:image/") + type);
  });
}

}  // namespace assay::reports
