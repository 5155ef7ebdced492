#pragma once

#include "query/engine/engine.h"

namespace assay::engine {

// From a catalog's rows of (database, table, engine, comment, target, definition), and of
// (database, table, column, type, comment) in the columns' order.
std::vector<TableOutline> outlines_from(std::span<const std::vector<std::string>> tables,
                                        std::span<const std::vector<std::string>> columns);

}  // namespace assay::engine
