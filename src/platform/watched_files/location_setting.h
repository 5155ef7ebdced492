#pragma once

#include "base/config/setting.h"

namespace assay::watched_files {

// The type of a setting that is a path or a URL.
config::Type location_setting(std::string& target);

}  // namespace assay::watched_files
