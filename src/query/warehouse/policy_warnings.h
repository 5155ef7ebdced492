#pragma once

#include <span>
#include <string>
#include <vector>

#include "query/warehouse/warehouse.h"

namespace assay::warehouse {

// What a policy hid from the statements of `origins`, so that no total passes for that of a whole
// table, nor a hash for a value.
std::vector<std::string> policy_warnings(const Warehouse& warehouse,
                                         std::span<const Origin> origins);

}  // namespace assay::warehouse
