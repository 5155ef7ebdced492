#pragma once

#include "query/warehouse/source.h"

namespace assay::warehouse {

// From now on the source's guard refuses the private tables, and its engine's discovery and errors
// do not tell of them. On dbt's own source, a private table's name is private in every database.
void keep_private(Source& source, const PrivateTablesNow& tables, bool is_dbt_source);

}  // namespace assay::warehouse
