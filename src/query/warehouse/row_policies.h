#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>

#include "query/warehouse/policy_effects.h"

// The conditions of row policies, in a form that is stored and later compared.
namespace assay::warehouse {

// A condition may hold names or secrets, and is only ever compared.
std::string condition_digest(std::string_view condition);

// The conditions that a ClickHouse server and its shards put on a read of `table`, and the effects
// of those that look values up. Nothing if the server does not show them.
std::optional<std::set<std::string>> clickhouse_policies(Inspection inspection,
                                                         const sql::TableName& table);

// Those of a ClickHouse database's `tables` that have a row policy, or whose plan is not shown.
std::set<std::string> filtered_tables(const Inspection& inspection,
                                      std::span<const std::string> tables);

// Whether two conditions differ by no more than the passing of time, or two effects are the same.
bool is_same_condition(std::string_view earlier, std::string_view later);

}  // namespace assay::warehouse
