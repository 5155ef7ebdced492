#pragma once

#include <fmt/core.h>

#include "query/warehouse/source.h"

namespace assay::semantic {

// For a cache of what is known of a table. A policy may show each caller another size and other
// columns.
inline std::string table_key(const warehouse::Source& source, const sql::TableName& table,
                             const CallContext& context) {
  return fmt::format("{}\n{}\n{}\n{}\n{}", source.name, table.database, table.table,
                     context.account_key(),
                     context.caller() == nullptr ? "" : context.caller()->id);
}

}  // namespace assay::semantic
