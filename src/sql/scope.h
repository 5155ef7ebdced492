#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"

namespace assay::sql {

// The databases that may be read. With none named, all may.
struct Scope {
  std::vector<std::string> databases;

  bool is_restricted() const { return !databases.empty(); }
  bool permits(std::string_view database) const {
    return !is_restricted() || contains(databases, database);
  }
};

// ClickHouse's own databases, which describe the others.
inline bool is_catalog_database(std::string_view database) {
  return is_one_of(database, {"system", "information_schema", "INFORMATION_SCHEMA"});
}

}  // namespace assay::sql
