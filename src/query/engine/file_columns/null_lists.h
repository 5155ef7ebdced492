#pragma once

#include <memory>

#include "query/engine/engine.h"

namespace assay::engine::file_columns {

// ClickHouse has no nullable list or map, so a file's that holds NULLs is a Variant of one type.
// This mends the two faults of that. count() of such a column leaves its NULLs out. And a statement
// that needs a plain array, as ARRAY JOIN does, is run again with the NULLs as empty lists.
std::unique_ptr<Engine> with_null_lists(std::unique_ptr<Engine> inner);

}  // namespace assay::engine::file_columns
