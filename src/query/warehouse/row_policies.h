#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "query/engine/engine.h"

// The conditions of row policies, in a form that is stored and later compared.
namespace assay::warehouse {

// A condition may hold names or secrets, and is only ever compared.
std::string condition_digest(std::string_view condition);

// The conditions that a ClickHouse server and its shards put on a read of `table`. Nothing if the
// server does not show them. With `is_urgent`, the questions do not wait for a free connection.
std::optional<std::set<std::string>> clickhouse_policies(engine::Engine& engine,
                                                         const sql::TableName& table,
                                                         bool is_urgent,
                                                         const CallContext& context);

// Whether two results of either function differ by no more than the passing of time.
bool is_same_condition(std::string_view earlier, std::string_view later);

}  // namespace assay::warehouse
