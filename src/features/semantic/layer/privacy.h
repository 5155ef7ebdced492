#pragma once

#include "features/semantic/model.h"
#include "query/policy/access.h"
#include "query/warehouse/private_tables.h"

namespace assay::semantic {

// `model` with all that reads a private table hidden, and without those tables' names in its prose.
// The guard keeps their rows back whatever this misses.
Model without_private_tables(Model model, const warehouse::PrivateTables& tables);

// What a policy lets one caller see of a table whose relation is known.
using ViewOf = std::function<policy::TableView(const Table&)>;
// `model` with all that reads a denied table or column, or computes with a hash or a mask, hidden.
// Its joins stay, so that no query takes another route than it does for other callers. The guard
// refuses whatever this misses.
Model without_denied(Model model, const ViewOf& view_of);

}  // namespace assay::semantic
