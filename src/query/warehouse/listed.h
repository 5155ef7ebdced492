#pragma once

#include "query/engine/engine.h"

namespace assay::warehouse {

// Throws NOT_FOUND for a table that `engine` lacks, naming the nearest of those that it lists. The
// engine behind it would name hidden ones too.
void check_listed(engine::Engine& engine, std::span<const sql::TableName> tables,
                  const CallContext& context);

}  // namespace assay::warehouse
