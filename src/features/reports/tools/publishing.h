#pragma once

#include "features/reports/page/draft.h"
#include "features/reports/page/page.h"
#include "features/reports/tools/context.h"

namespace assay::reports {

// For work that has gates of its own. Its figures are checked as any report's are.

// Throws for a draft that could not be published.
Page rehearse(ReportContext& feature, const Draft& draft, const std::string& analysis_id,
              const mcp::Call& call);

// Gives what report_reply() does.
json::Object publish(ReportContext& feature, const Draft& draft, std::string_view reviewer,
                     const std::vector<std::string>& limitations, const std::string& analysis_id,
                     mcp::Call& call);

}  // namespace assay::reports
