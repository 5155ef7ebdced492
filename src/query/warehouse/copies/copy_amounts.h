#pragma once

#include <functional>
#include <string>

#include "query/warehouse/source.h"

namespace assay::warehouse {

// From now on, each SELECT of `source` declares the amounts of the tables in `database` that it
// reads. `scales_of` gives those of one table, as engine::amount_scales() does.
void declare_copies_amounts(Source& source, std::string database,
                            std::function<json::Object(const std::string& table)> scales_of);

}  // namespace assay::warehouse
