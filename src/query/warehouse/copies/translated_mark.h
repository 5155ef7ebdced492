#pragma once

#include <string_view>

namespace assay::warehouse {

// Starts a compiled request that its maker has translated from PostgreSQL's SQL. It counts in no
// other request, so a caller gains nothing by writing it.
inline constexpr std::string_view kTranslatedMark = "/* translated */";

}  // namespace assay::warehouse
