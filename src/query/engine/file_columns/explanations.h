#pragma once

#include <memory>

#include "query/engine/engine.h"

namespace assay::engine::file_columns {

// When a statement fails, and names a column that stayed text or was left out, the error also gives
// the file's explanation of that column. The warning that says so comes only with results.
std::unique_ptr<Engine> with_explanations(std::unique_ptr<Engine> inner);

}  // namespace assay::engine::file_columns
