#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/json.h"
#include "query/engine/engine.h"

namespace assay::engine {

// The first step of a plan, from the rows of ClickHouse's or PostgreSQL's EXPLAIN in JSON.
json::Value parse_plan(std::span<const std::vector<std::string>> rows);

// The plan that `explain`, put before the query's SQL, gives. Nothing if the engine refuses that:
// running the query then says why.
std::optional<json::Value> try_plan(Engine& engine, std::string_view explain, Query query,
                                    const CallContext& context);

// The items of a list in a plan. None for any other value.
std::span<const json::Value> plan_list(const json::Value& list);
// 0 for a member that is missing.
double plan_number(const json::Value& step, std::string_view key);

// Whether `step` gives the rows of a view. The view's own steps are under it.
bool is_view_step(const json::Value& step);

}  // namespace assay::engine
