#pragma once

#include <functional>

#include "query/engine/engine.h"
#include "query/engine/exact/operations.h"
#include "query/engine/pitfalls.h"

namespace assay::engine::exact {

// Throws QUERY_FAILED if `statement`, which is that of `query`, falls into a pitfall of its tables.
// Warns `sink` where it may do so on purpose. `run` runs a SELECT in place of the query's own.
void check_pitfalls(const Syntax& statement, const Query& query, const FindPitfalls& find,
                    const std::function<void(std::string sql)>& run, RowSink& sink,
                    const CallContext& context);

}  // namespace assay::engine::exact
