#pragma once

#include "features/snapshots/snapshots.h"
#include "query/sql/translation/translation.h"
#include "query/warehouse/warehouse.h"

// A snapshot's origin: what PostgreSQL's answers depend on, and a copy in ClickHouse does not keep.
namespace assay::snapshots {

// Asks `source`, a PostgreSQL server, about the result of `query`.
json::Value ask_origin(const warehouse::Source& source, const warehouse::Admitted& query,
                       std::span<const engine::Column> columns, const CallContext& context);
// The origin of a copy of a translation's result. `read` is a snapshot that the translation read.
json::Value inherit_origin(const Snapshot& read, std::span<const sql::translation::Column> columns);

// Without an origin, both functions assume UTC, the order of bytes, and that all text was text.
sql::translation::Locale locale_of(const Snapshot& snapshot);
std::vector<sql::translation::Column> columns_of(const Snapshot& snapshot);

}  // namespace assay::snapshots
