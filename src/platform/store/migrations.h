#pragma once

#include <span>
#include <string_view>

namespace assay::store {

// The SQL of migration 1, 2, ... in order. Each is written for both SQLite and PostgreSQL.
std::span<const std::string_view> migrations();

}  // namespace assay::store
