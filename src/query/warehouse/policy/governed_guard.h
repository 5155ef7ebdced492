#pragma once

#include <memory>

#include "query/guard/guard.h"
#include "query/warehouse/policy/governed_tables.h"

namespace assay::warehouse {

// A guard that also replaces each governed table, and refuses every other road to one.
std::unique_ptr<guard::Guard> make_governed_guard(std::unique_ptr<guard::Guard> inner,
                                                  std::shared_ptr<const GovernedTables> tables);

}  // namespace assay::warehouse
