#pragma once

#include <string_view>

namespace assay::sql {

// PostgreSQL runs a statement that has it with UTC as the session's time zone. It is part of the
// SQL, so that a receipt gives the same rows again.
inline constexpr std::string_view kUtcMark = "/* time zone UTC */";

}  // namespace assay::sql
