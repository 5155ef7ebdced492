#pragma once

#include "features/policy/document.h"
#include "query/warehouse/warehouse.h"
#include "toolkit/findings.h"

namespace assay::policy {

// Notes the columns whose names suggest personal data, and that no rule hides from anyone.
void point_to_personal_columns(const Policy& policy, const warehouse::Warehouse& warehouse,
                               toolkit::Findings& findings);

}  // namespace assay::policy
