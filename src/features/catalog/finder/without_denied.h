#pragma once

#include <memory>

#include "features/catalog/catalog.h"
#include "query/policy/access.h"

namespace assay::catalog {

// `whole` without the tables and columns that `access` denies, or `whole` itself if it has none.
// Lineage passes over the tables that are left out.
std::shared_ptr<const Catalog> without_denied(std::shared_ptr<const Catalog> whole,
                                              const policy::Access& access);

}  // namespace assay::catalog
