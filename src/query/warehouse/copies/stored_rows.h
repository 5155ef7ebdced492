#pragma once

#include "query/engine/rows.h"
#include "query/warehouse/result.h"

namespace assay::warehouse {

// Gives a stored result's rows to `sink` as its engine gave them: ClickHouse's as RowBinary, which
// `sink` must take. Throws INVALID_ARGUMENT for a column whose values cannot be read back exactly.
void replay(const Result& result, engine::RowSink& sink);

}  // namespace assay::warehouse
