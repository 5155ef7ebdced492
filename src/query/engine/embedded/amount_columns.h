#pragma once

#include "query/engine/amounts.h"
#include "query/engine/embedded/loaded_table.h"

namespace assay::engine::embedded {

// Which columns of these tables hold amounts.
AmountColumns amount_columns_of(const LoadedTables& tables);

}  // namespace assay::engine::embedded
