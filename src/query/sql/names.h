#pragma once

#include <compare>
#include <string>
#include <string_view>

namespace assay::sql {

struct TableName {
  std::string database;  // Empty when the SQL left it out.
  std::string table;

  // "database.table" for reading, never for SQL.
  std::string text() const { return database.empty() ? table : database + "." + table; }

  auto operator<=>(const TableName&) const = default;
};

// Whether `name` is of letters, digits and '_', and does not start with a digit.
bool is_plain_name(std::string_view name);

// A name without the double quotes or backticks around it. Escapes inside it stay.
std::string_view unquoted(std::string_view word);

// Whether a table tells of nothing, such as ClickHouse's system.numbers.
bool is_constant_table(const TableName& name);

// SQL's LIKE, whatever the letter case: '%' is any text, '_' any character, '\' escapes.
bool matches_like(std::string_view text, std::string_view pattern);

}  // namespace assay::sql
