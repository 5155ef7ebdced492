#pragma once

#include "query/warehouse/policy_effects.h"

namespace assay::warehouse {

// For a ClickHouse server that cannot show its shards' plans: whether some shard behind `table`
// seems to filter its rows. False if the account may not change settings, which the test needs.
bool may_shards_filter(const Inspection& inspection, const sql::TableName& table);

}  // namespace assay::warehouse
