#pragma once

#include <optional>
#include <string>

#include "query/engine/clickhouse/user_functions.h"
#include "query/engine/exact/definitions.h"

namespace assay::engine::exact {

// `sql` with the server's views, ALIAS columns and SQL functions written out where they hold
// arithmetic, so that the rules can check it. Nothing when there are none to write out.
std::optional<std::string> inline_definitions(const std::string& sql, const std::string& database,
                                              Definitions& definitions,
                                              clickhouse::UserFunctions& functions,
                                              const CallContext& context);

}  // namespace assay::engine::exact
