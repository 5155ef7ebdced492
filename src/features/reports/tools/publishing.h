#pragma once

#include "features/reports/page/draft.h"
#include "features/reports/page/page.h"
#include "features/reports/tools/context.h"

namespace assay::reports {

// Reports for workflows that have gates of their own. Figures are checked as in any report.

// Makes a draft's page without saving it. Throws for a draft that could not be published.
Page preview(ReportContext& feature, const Draft& draft, const std::string& analysis_id,
             const mcp::Call& call);

// Saves a draft as a report, and returns its report_reply(). `reviewer` has passed the draft.
json::Object publish(ReportContext& feature, const Draft& draft, std::string_view reviewer,
                     const std::vector<std::string>& limitations, const std::string& analysis_id,
                     mcp::Call& call);

// Saves a later version of a report. Its first version has been through the gates and reviews.
// `notes` are limitations of this version alone.
SavedReport publish_version(ReportContext& feature, const Recipe& recipe,
                            const json::Array& passed_claims, std::span<const std::string> notes,
                            mcp::Call& call);

}  // namespace assay::reports
