#pragma once

#include "base/json.h"

namespace assay::files {

// The JSON Schema of each option of a table, by the option's name.
json::Object option_schemas();

}  // namespace assay::files
