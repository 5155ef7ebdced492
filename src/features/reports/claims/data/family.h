#pragma once

#include "features/reports/claims/data/measure.h"

namespace assay::reports::claims {

// Columns that hold one measure for different things, as bus_trips and tram_trips do.
struct Family {
  Name name;  // The words that they share.
  std::vector<std::size_t> columns;
  std::vector<std::string> labels;  // The other words of each.
};

// The largest family among `columns`, which are places in `names`. It may have no columns.
Family find_family(std::span<const ColumnName> names, std::span<const std::size_t> columns);

}  // namespace assay::reports::claims
