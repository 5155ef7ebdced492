#pragma once

#include "features/dashboards/capture/screenshotter.h"
#include "features/reports/page/report_store.h"

namespace assay::report_sharing {

enum class Paper : std::uint8_t { kA4, kLetter };

// Prints a report in Chromium. Paper has no receipts to open, so a last section says what is wrong
// with each marked claim. Throws UNAVAILABLE without Chromium, TIMEOUT, or QUERY_FAILED when the
// page could not be drawn whole.
std::string print_report(const reports::SavedReport& report, const reports::Assets& assets,
                         Paper paper, dashboards::Screenshotter& browser,
                         const CallContext& context);

}  // namespace assay::report_sharing
