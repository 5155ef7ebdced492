#pragma once

#include <algorithm>
#include <initializer_list>
#include <string_view>

namespace assay::sql::clickhouse {

// ClickHouse names a family of functions with one prefix, as in dictGet and dictGetOrNull.
inline bool starts_with_any(std::string_view name,
                            std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes,
                             [&](std::string_view prefix) { return name.starts_with(prefix); });
}

}  // namespace assay::sql::clickhouse
