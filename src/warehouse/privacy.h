#pragma once

#include "warehouse/source.h"

namespace assay::warehouse {

// From now on the source's guard refuses the private tables, and its engine's discovery and errors
// do not tell of them. `in_any_database` is as for PrivateTables::hides().
void keep_private(Source& source, const PrivateTablesNow& tables, bool in_any_database);

}  // namespace assay::warehouse
