#pragma once

#include <functional>

#include "query/engine/engine.h"
#include "query/engine/exact/operations.h"
#include "query/engine/pitfalls.h"

namespace assay::engine::exact {

// The ways to look at what a statement would give. Both are empty on an engine that takes no
// trials.
struct Trials {
  // Runs a SELECT in place of the statement.
  std::function<std::vector<std::vector<std::string>>(std::string sql)> run;
  std::function<std::vector<std::string>()> column_names;
};

// For a caller from whom rows are hidden: the usual words quote the file's cells and count its
// rows.
void leave_out_values(Pitfall& pitfall);

// Throws QUERY_FAILED if `statement`, which is that of `query`, falls into one of `pitfalls`. Warns
// `sink` where it may do so on purpose.
void check_pitfalls(const Syntax& statement, const Query& query, std::span<const Pitfall> pitfalls,
                    const Trials& trials, RowSink& sink);

}  // namespace assay::engine::exact
