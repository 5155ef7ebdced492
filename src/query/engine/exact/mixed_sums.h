#pragma once

#include <optional>
#include <set>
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

// A SELECT that fails with kMixedAlarm if `statement` falls into `pitfall`, which is one of sums.
// Nothing when it cannot. `database` is where the statement's unqualified tables are. Of a copy's
// stand-ins for the key, only the first is used.
std::optional<std::string> write_mixing_trial(const Syntax& statement, const std::string& database,
                                              const Pitfall& pitfall);

// For an engine that takes no trial: whether a sum neither groups by the key nor names its one
// value.
bool may_mix_untried(const Syntax& statement, const std::string& database, const Pitfall& pitfall);

// What a pitfall's table hands on to the result of a query.
struct Flow {
  std::set<std::string> columns;  // That hold the pitfall's values, with aliases of those.
  std::set<int> places;           // Of those that may have no name. The last column is also -1.
  bool is_joined = false;         // Another table's values come again with each row.
  bool are_totals = false;        // The rows are groups, of which only `columns` count files' rows.
};

struct KeyedResult {
  Flow flow;
  std::string sql;  // The statement with each row's key in a further, last column.
};

// Nothing if no sum of the result of `statement` can fall into `pitfall`, which is one of sums.
std::optional<KeyedResult> write_keyed_result(const Syntax& statement, const std::string& database,
                                              const Pitfall& pitfall, bool takes_trials);

// SQL for what must not differ among the rows that are added up, if `column` is the pitfall's key.
std::string key_of_column(const Pitfall& pitfall, const std::string& column);

}  // namespace assay::engine::exact
