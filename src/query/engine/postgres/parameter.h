#pragma once

#include <string>
#include <string_view>

#include "base/json.h"

namespace assay::engine::postgres {

struct TypedValue {
  std::string text;
  std::string type;  // Empty when PostgreSQL is to infer it, as it does for a quoted literal.
};

// `value` as PostgreSQL reads a parameter. `type` is ClickHouse's, so that one YAML tool suits both
// engines, or else PostgreSQL's own, or empty to go by the value. Throws INVALID_ARGUMENT with a
// message that completes "it must be ...".
TypedValue typed_value(const json::Value& value, std::string_view type);

}  // namespace assay::engine::postgres
