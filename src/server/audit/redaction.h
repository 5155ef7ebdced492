#pragma once

#include <string>

#include "base/json_fields.h"

namespace assay::audit {

// `value` with its keys sorted, and without secrets: the values of secret keys, also inside strings
// that hold JSON, and credentials in URLs and in SQL.
json::Value redacted(const json::Value& value);

// The SHA-256 of a result's compact JSON, redacted in the same way. Rows, which are JSON text
// already, stay as they were sent.
std::string redacted_hash(const json::Fields& result);

}  // namespace assay::audit
