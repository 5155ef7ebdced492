#pragma once

#include <span>
#include <string>
#include <string_view>

#include "query/sql/names.h"

// Text made here is read back as exactly the given name or value, whatever bytes it holds.
namespace assay::sql::clickhouse {

std::string quote_name(std::string_view name);
std::string quote_table(const TableName& name);
std::string quote_string(std::string_view text);
// An array of strings.
std::string quote_list(std::span<const std::string> texts);

// A string as a bound parameter carries it: escaped, without quotes.
std::string escape_parameter(std::string_view text);

}  // namespace assay::sql::clickhouse
