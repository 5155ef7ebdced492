#pragma once

#include <string_view>

#include "base/json.h"

namespace assay::auth {

// The claim of that name, or else the one that the name's dots lead to. Null when there is none.
const json::Value& find_claim(const json::Object& claims, std::string_view path);

}  // namespace assay::auth
