#pragma once

#include "app/settings.h"
#include "features/catalog/finder/finder.h"
#include "features/reports/tools/context.h"

namespace assay::app {

// What it is given must outlive it.
reports::ReportContext make_studio(const ReportSettings& settings, store::Store& store,
                                   catalog::Finder& finder, bool has_metrics);

// Call it after the metric tools are there.
void offer_report_tools(mcp::Registry& registry, reports::ReportContext& reports);

}  // namespace assay::app
