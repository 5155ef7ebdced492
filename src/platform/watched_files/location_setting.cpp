#include "platform/watched_files/location_setting.h"

#include "base/text.h"
#include "platform/watched_files/location.h"

namespace assay::watched_files {

config::Type location_setting(std::string& target) {
  return {
      .description = "path or URL",
      .assign = [&target](const std::vector<std::string>& items) { target = trim(items.front()); },
      .is_path = true,
      .show = [](const std::string& given) { return Location(trim(given)).describe(); }};
}

}  // namespace assay::watched_files
