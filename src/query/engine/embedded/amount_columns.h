#pragma once

#include "query/engine/amounts.h"
#include "query/engine/embedded/loaded_table.h"
#include "query/engine/table_versions.h"

namespace assay::engine::embedded {

// Which columns of these tables hold amounts.
AmountColumns amount_columns_of(const LoadedTables& tables);
// The units that their files write with the numbers.
UnitColumns unit_columns_of(const LoadedTables& tables);

}  // namespace assay::engine::embedded
