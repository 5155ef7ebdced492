#pragma once

#include <string>

#include "base/json.h"
#include "query/engine/dialect.h"

namespace assay::sql_metrics {

struct Binding {
  std::string type;
  json::Value value;
};

// `value` in the type that the same value would have as a literal, of the kind that the
// parameter's default is. Throws INVALID_ARGUMENT for a value of another kind.
Binding bind_like(const std::string& name, const json::Value& value, const json::Value& fallback,
                  const engine::Dialect& dialect);

}  // namespace assay::sql_metrics
