#pragma once

#include <string_view>

// What the guard knows of ClickHouse's functions. Letter case never matters here.
namespace assay::guard::clickhouse {

// Whether a table function makes rows from its arguments alone. New ones that reach outside keep
// coming, so this is a list of those allowed.
bool is_self_contained_table_function(std::string_view name);
inline constexpr std::string_view kTableFunctionHint =
    "Read the served tables by name; list_tables shows them. The table functions allowed are "
    "numbers, zeros, primes, generate_series, generateRandom, values, null and view.";

// Whether a scalar function reads files, hosts, the server's configuration or unnamed tables.
bool reaches_outside(std::string_view name);

// Whether a function's first argument names a table or dictionary, as dictGet's does.
bool names_table_first(std::string_view name);
// Whether a function's second argument may name a table, as in "x IN db.t".
bool is_membership_test(std::string_view name);
// Whether a function's first argument may be a function's bare name, as in arrayMap(abs, xs).
bool may_take_function(std::string_view name);

}  // namespace assay::guard::clickhouse
