#pragma once

#include <string_view>
#include <vector>

namespace assay::sql::clickhouse {

// The string literals in `sql` that stand where credentials do, quotes included: in a call that
// connects somewhere or takes a key, after IDENTIFIED, and beside a name such as `password`.
// `sql` need not be valid.
std::vector<std::string_view> secret_literals(std::string_view sql);

}  // namespace assay::sql::clickhouse
