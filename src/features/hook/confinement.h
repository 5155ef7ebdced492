#pragma once

#include "query/warehouse/source.h"

namespace assay::hook {

// Makes `source` refuse a caller whom the hook keeps to another, by whatever road they come, and
// gives it the default database that the hook chose. Of the local source, such a caller keeps the
// scratch tables, which are kept apart by routing, and statements that read no table.
void heed_routing(warehouse::Source& source);

}  // namespace assay::hook
