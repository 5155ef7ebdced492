#pragma once

#include "features/reports/tools/context.h"

namespace assay::reports {

// A title may hold figures, so a list gives it only if the policy lets the caller read the report.
// `report` needs no `data`.
std::string title_to_list(ReportContext& feature, const SavedReport& report,
                          const CallContext& context);

}  // namespace assay::reports
