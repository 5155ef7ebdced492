#pragma once

#include <string_view>

// What assay knows of the ClickHouse and PostgreSQL settings that a hook may send.
namespace assay::hook {

// False for what keeps a statement read-only, says who runs it, or decides how the statement and
// its result are read. Also for what can leave rows out without an error.
bool may_set(std::string_view setting);

}  // namespace assay::hook
