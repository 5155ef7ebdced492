#pragma once

#include "features/rollups/build.h"
#include "features/rollups/design.h"

namespace assay::rollups {

// How a step of a query is computed from a rollup's table.
struct Match {
  // The alias by which the expressions name that table.
  static constexpr const char* kTable = "_rollup";

  // Without `columns`, it assumes types that raise no objection.
  static Match of(const GroupBy& wanted, const Design& design,
                  std::span<const Build::Column> columns);

  std::string objection;  // A sentence, if it cannot be. It names no member, as one may be hidden.
  std::vector<Expr> outputs;
  std::vector<Expr> conditions;
  Span span;                       // No period of the first key outside it passes the conditions.
  bool has_further_joins = false;  // Whether the rollup joins tables that the query does not.
};

}  // namespace assay::rollups
