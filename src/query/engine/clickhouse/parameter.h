#pragma once

#include <string>

#include "base/json.h"
#include "query/engine/clickhouse/type.h"

namespace assay::engine::clickhouse {

// `value` as ClickHouse reads a parameter of `type`. ClickHouse wraps numbers and clamps dates
// that do not fit, so this throws INVALID_ARGUMENT for them, with a message that completes
// "it must be ...".
std::string parameter_text(const json::Value& value, const Type& type);

}  // namespace assay::engine::clickhouse
