#pragma once

#include "features/alerts/alerts.h"
#include "features/reports/page/report_store.h"
#include "server/mcp/peer.h"

// What an alert's webhook is told of a report.
namespace assay::report_sharing {

// The alert of that name, if `caller` may post to its webhook. Throws NOT_ALLOWED, NOT_FOUND, or
// INVALID_ARGUMENT for one that has no webhook.
alerts::Rule channel_named(alerts::Alerts& alerts, std::string_view name, const Caller& caller,
                           const CallContext& context);

// Says that a report is ready, and first of all whether the data contradicts it.
alerts::Notice notice_of_report(const reports::SavedReport& report, const mcp::Linker& link,
                                std::string key);
// Says why a scheduled report is missing.
alerts::Notice notice_of_failure(const std::string& report_id, std::string_view text,
                                 std::string key);

}  // namespace assay::report_sharing
