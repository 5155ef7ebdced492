#pragma once

#include "query/engine/dialect.h"

namespace assay::engine::clickhouse {

// Placeholders are {name:Type}.
const Dialect& dialect();

}  // namespace assay::engine::clickhouse
