#pragma once

#include <optional>
#include <string_view>

#include "query/files/values/column_plan.h"

namespace assay::files {

// For a message. ClickHouse's own names are accepted too.
inline constexpr std::string_view kColumnTypeNames =
    "text, integer, number, decimal, boolean, date or timestamp";

// What a name in the option `types` asks for. A width of 0 leaves the size to the column's values.
std::optional<ColumnPlan> plan_of_type(std::string_view name);

inline bool is_column_type(std::string_view name) {
  return plan_of_type(name).has_value();
}

}  // namespace assay::files
