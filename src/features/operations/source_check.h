#pragma once

#include "toolkit/findings.h"
#include "toolkit/services.h"

namespace assay::operations {

// A source's section of `assay doctor`.
void check_source(const warehouse::Warehouse& warehouse, const warehouse::Source& source,
                  toolkit::Findings& findings);

}  // namespace assay::operations
