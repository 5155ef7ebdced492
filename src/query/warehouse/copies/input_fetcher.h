#pragma once

#include "query/warehouse/copies/copier.h"
#include "query/warehouse/copies/scratch.h"

namespace assay::warehouse {

// Streams the parts of `using` into files, one after another. The files of one statement may take
// the copier's max_bytes() together. `scratch` must outlive the fetcher.
Warehouse::Fetcher make_input_fetcher(const Copier& copier, Scratch& scratch);

}  // namespace assay::warehouse
