#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/json.h"

namespace assay::engine {

// The first step of a ClickHouse plan, from the rows of EXPLAIN json = 1.
json::Value parse_plan(std::span<const std::vector<std::string>> rows);

// Whether `step` gives the rows of a view. The view's own steps are under it.
bool is_view_step(const json::Value& step);

}  // namespace assay::engine
