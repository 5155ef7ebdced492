#pragma once

#include "features/semantic/cube/scan.h"

namespace assay::semantic::cube {

// A metric that is computed from rows, and the column that is to hold it.
struct Aggregate {
  const Metric* metric = nullptr;
  std::string column;
};

// Repeating a row does not change these.
bool ignores_repeats(const Metric& metric);
// Whether it counts a key, so that a distinct count can undo repeats.
bool counts_one_key(const Model& model, const Metric& metric);
// Whether the scan's joins repeat its rows in a way that no aggregate can undo.
bool is_multiplied(const Scan& scan, const Metric& metric);

// Each function takes `rows`, the groups of some joined and filtered rows, and gives a row for
// each group.

// `values` has an aggregate over those rows for each of `aggregates`.
Totals add_totals(const Scan& scan, std::span<const Aggregate> aggregates, Select rows,
                  std::vector<Expr> values);
// For metrics that are not multiplied.
Totals plain_totals(const Scan& scan, const Expansion& expansion,
                    std::span<const Aggregate> aggregates, Select rows);
// For the metrics of one table. Each of its rows counts once in each group.
Totals deduplicated_totals(const Scan& scan, const Expansion& expansion,
                           std::span<const Aggregate> aggregates, Select rows);

// The plain plan, in which each part joins all the scan's tables before it aggregates.
std::vector<Totals> plan_plainly(const Scan& scan, const Expansion& expansion,
                                 std::span<const Aggregate> aggregates);
// The same totals with less work. The scan's context must have costs.
std::vector<Totals> plan_quickly(const Scan& scan, const Expansion& expansion,
                                 std::span<const Aggregate> aggregates);

}  // namespace assay::semantic::cube
