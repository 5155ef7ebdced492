#pragma once

#include "features/semantic/model.h"
#include "query/warehouse/private_tables.h"

namespace assay::semantic {

// `model` with all that reads a private table hidden, and without those tables' names in its prose.
// The guard keeps their rows back whatever this misses.
Model without_private_tables(Model model, const warehouse::PrivateTables& tables);

}  // namespace assay::semantic
