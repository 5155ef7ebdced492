#pragma once

#include <span>
#include <string>
#include <string_view>

#include "query/sql/names.h"

// Text made here is read back as exactly the given name or value. PostgreSQL has no way to write
// a NUL, so one throws INVALID_ARGUMENT.
namespace assay::sql::postgres {

void refuse_nul(std::string_view text);

std::string quote_name(std::string_view name);
std::string quote_table(const TableName& name);

// An item of an array, as a bound parameter carries it.
std::string quote_item(std::string_view text);
std::string array_text(std::span<const std::string> texts);

}  // namespace assay::sql::postgres
