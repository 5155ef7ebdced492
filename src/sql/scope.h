#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/text.h"

namespace assay::sql {

// The databases that may be read. With none named, all may.
struct Scope {
  std::vector<std::string> databases;
  std::string scratch;  // Where assay's own tables are, if this source has any. Always permitted.

  bool is_restricted() const { return !databases.empty(); }
  bool permits(std::string_view database) const {
    return !is_restricted() || contains(databases, database) ||
           (!scratch.empty() && database == scratch);
  }
  // `preferred` if it may be read, else the first that may.
  std::string or_first(const std::string& preferred) const {
    return permits(preferred) ? preferred : databases.front();
  }
  // Throws NOT_ALLOWED, in the same words whether or not the database exists.
  void check(std::string_view database) const {
    if (permits(database)) return;
    throw Error(ErrorCode::kNotAllowed,
                "The database " + abbreviate(database) + " is not permitted.",
                "Permitted: " + join(databases, ", ") + ".");
  }
};

// ClickHouse's own databases, which describe the others.
inline bool is_catalog_database(std::string_view database) {
  return is_one_of(database, {"system", "information_schema", "INFORMATION_SCHEMA"});
}

// The same of PostgreSQL's schemas. No other may start with pg_.
inline bool is_catalog_schema(std::string_view schema) {
  return schema.starts_with("pg_") || schema == "information_schema";
}

}  // namespace assay::sql
