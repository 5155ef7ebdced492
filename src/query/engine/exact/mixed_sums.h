#pragma once

#include <optional>
#include <string>

#include "query/engine/exact/operations.h"
#include "query/engine/pitfalls.h"

// Whether a sum mixes currencies or files depends on the rows that reach it, through any filter,
// grouping and join. So a trial statement looks: it is the statement with an alarm in each such
// sum.
namespace assay::engine::exact {

inline constexpr std::string_view kMixedAlarm = "assay:mixed";

// Whether `node` is a sum, a mean, a median or a count of rows.
bool adds_rows(const Syntax& node);

// A SELECT that fails with kMixedAlarm if `statement` falls into `pitfall`, which must have a key.
// Nothing when it cannot. `database` is where the statement's unqualified tables are.
std::optional<std::string> write_mixing_trial(const Syntax& statement, const std::string& database,
                                              const Pitfall& pitfall);

}  // namespace assay::engine::exact
