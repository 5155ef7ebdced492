#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "query/engine/pitfalls.h"
#include "query/warehouse/source.h"

namespace assay::warehouse {

using PitfallsOfCopy = std::function<std::vector<engine::Pitfall>(const std::string& table)>;

// From now on, each SELECT of `source` is checked for the pitfalls of the tables that it reads in
// `database`.
void check_copies_pitfalls(Source& source, std::string database, PitfallsOfCopy pitfalls_of);

// What to keep with `table` of `source`, a new copy of a result with these `columns`.
std::vector<engine::Pitfall> pitfalls_to_keep(const Source& source, const sql::TableName& table,
                                              std::span<const engine::Column> columns,
                                              const CallContext& context);

}  // namespace assay::warehouse
