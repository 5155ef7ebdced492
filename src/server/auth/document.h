#pragma once

#include "base/file.h"
#include "base/json.h"

namespace assay::auth {

struct Document {
  json::Value content;
  std::string cache_control;
};

// Fetches a JSON object of at most 256 KiB, within five seconds, following no redirect. `authority`
// is a CA file in place of the system's, or empty. Throws UNAVAILABLE.
Document fetch_document(const std::string& url, const fs::path& authority);

// Whether a URL is https, or http that never leaves the machine.
bool is_safe_url(std::string_view text);

}  // namespace assay::auth
