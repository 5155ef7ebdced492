#pragma once

#include <fmt/core.h>

#include <string>

#include "base/text.h"

namespace assay::warehouse {

// A result that assay computed from a query's rows has that query in its receipt, after a comment
// that names the computation.

inline constexpr std::string_view kComputedMark = "/* Computed as ";

inline std::string computed_sql(std::string_view id, std::string_view tool, std::string_view sql) {
  return fmt::format("{}{} by {}, from the rows of: */\n{}", kComputedMark, id, tool, sql);
}

// A result that was read from a chain's node has the request in its receipt, after this.
inline constexpr std::string_view kChainMark = "/* Read from a node by ";

// The computation's id. Empty for a query's own result.
inline std::string_view computation_of(std::string_view sql) {
  return consume(sql, kComputedMark) ? sql.substr(0, sql.find(' ')) : "";
}

}  // namespace assay::warehouse
