#pragma once

#include "features/reports/tools/context.h"

namespace assay::reports {

// Throws NOT_ALLOWED when something of `owner`'s rests on the report with that id.
using DeletionCheck = std::function<void(const std::string& report_id, const Caller& owner)>;

// Adds delete_report, and the app Report Studio with its tools. `context` and `checks` must outlive
// the registry.
void add_archive_tools(mcp::Registry& registry, store::Store& store, ReportContext& context,
                       const std::vector<DeletionCheck>& checks);

}  // namespace assay::reports
