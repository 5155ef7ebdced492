#pragma once

#include "features/reports/tools/context.h"
#include "server/mcp/registry.h"

namespace assay::compat::cerebro {

// Gives assay's own tools in `registry` the further arguments and fields that Cerebro's have, and
// makes `core` Cerebro's lean list. A reply shows at most `shown_rows` rows.
void adapt_tools(mcp::Registry& registry, reports::ReportContext& reports, std::size_t shown_rows);

}  // namespace assay::compat::cerebro
