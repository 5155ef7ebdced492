#pragma once

#include "base/json.h"

namespace assay::scaffold {

// `file` names the text in an error. Both throw INVALID_ARGUMENT or NOT_FOUND.

// The `source` of that dashboard in dashboard.yml, whatever its letter case.
std::string source_in(const std::string& index, const std::string& file,
                      const std::string& dashboard_id);
// `text` with `tab` in place of the one of its name, or else added by its order. All else stays
// byte for byte, and the comments of a tab that is replaced move above it.
std::string with_tab(const std::string& text, const std::string& file, const json::Object& tab);

}  // namespace assay::scaffold
