#pragma once

#include <string>

#include "base/json_fields.h"

namespace assay::audit {

// `value` with its keys sorted, and without secrets: the values of secret keys, also inside strings
// that hold JSON, and credentials in URLs and in SQL.
json::Value redacted(const json::Value& value);

// The compact JSON of a result, redacted in the same way. It is for hashing only: rows, which are
// JSON text already, stay as they were sent.
std::string redacted_text(const json::Fields& result);

}  // namespace assay::audit
