#pragma once

#include "query/engine/dialect.h"

namespace assay::engine::postgres {

// Placeholders are {name:Type}, with a type of ClickHouse's or of PostgreSQL's, or $1, $2, ...
const Dialect& dialect();

}  // namespace assay::engine::postgres
