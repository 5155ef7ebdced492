#pragma once

#include <memory>

#include "query/warehouse/policy/governed_tables.h"

namespace assay::warehouse {

// An engine whose listings, descriptions and messages leave out what the policy hides. It runs any
// statement as it is: the guard has replaced the tables.
std::unique_ptr<engine::Engine> make_governed_engine(std::unique_ptr<engine::Engine> inner,
                                                     std::shared_ptr<const GovernedTables> tables);

}  // namespace assay::warehouse
