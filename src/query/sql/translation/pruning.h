#pragma once

#include <map>
#include <string>

namespace assay::sql::translation {

// Every alias in a translation is this and a number.
inline constexpr std::string_view kAliasPrefix = "_assay";

// `sql` without those of `items` that nothing reads. Each is ", <value> AS <alias>", under the
// number of its alias, and reads only lower ones. A * of a wide table would otherwise make a
// statement of many subqueries too long.
std::string without_unread(std::string_view sql, const std::map<std::size_t, std::string>& items);

}  // namespace assay::sql::translation
