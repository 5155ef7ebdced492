#pragma once

#include <cstddef>
#include <set>

#include "query/guard/clickhouse/references.h"

// What EXPLAIN AST leaves out differs by version: named windows, OVER (...), the bounds of WITH
// FILL. So no part of a statement is trusted to be printed. The tokens tell where a subquery, a
// table or a function may stand, and the tree must account for each.
namespace assay::guard::clickhouse {

// The places of the tokens that the tree must be seen to show. Probe gives each a witness.
struct RequiredTokens {
  // The first item of each SELECT in brackets.
  std::set<std::size_t> subqueries;
  // Functions that are judged by their arguments, and names that IN may take for a table.
  std::set<std::size_t> names;
};

RequiredTokens find_required_tokens(const Statement& statement);

// Whether APPLY may follow a star, whatever the tree shows.
bool may_apply_function(const Statement& statement);

// Throws NOT_ALLOWED unless `root` shows each witness of `probe`. Adds to `referenced` the other
// functions and tables that only the tokens show.
void account_for_tokens(const Statement& statement, const Probe& probe, const Node& root,
                        ReferencedObjects& referenced);

}  // namespace assay::guard::clickhouse
