#pragma once

#include <set>
#include <string>

#include "query/warehouse/policy/governed_table.h"
#include "query/warehouse/policy_effects.h"

namespace assay::warehouse {

// What the subqueries of a table's row condition find now, as policy_effects.h writes an effect.
std::set<std::string> lookup_effects(const GovernedTable& table, const Probe& probe,
                                     const sql::Dialect& dialect, const PolicySpelling& spelling);

}  // namespace assay::warehouse
