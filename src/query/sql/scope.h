#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <atomic>
#include <memory>
#include "base/error.h"
#include "base/state_schema.h"
#include "base/text.h"

namespace assay::sql {

// ClickHouse's own databases, which describe the others.
inline bool is_catalog_database(std::string_view database) {
  return is_one_of(database, {"system", "information_schema", "INFORMATION_SCHEMA"});
}

// PostgreSQL's own schemas, which describe the others. No other may start with pg_.
inline bool is_catalog_schema(std::string_view schema) {
  return schema.starts_with("pg_") || schema == "information_schema";
}

// Where SQL finds assay's cubes, on any source.
inline constexpr std::string_view kCubesDatabase = "cubes";

inline Error closed_catalog() {
  return {ErrorCode::kNotAllowed,
          "SQL may not read the catalog here, since some tables are private.",
          "Use find, list_databases, list_tables or describe_table."};
}

// The databases that may be read. With none named, all may.
struct Scope {
  std::vector<std::string> databases;
  std::string scratch;  // Where assay's own tables are, if this source has any. Always permitted.
  bool has_schemas = false;  // As PostgreSQL does.
  // Set while some tables are private, since the catalogs would tell of them. Copies share it.
  std::shared_ptr<std::atomic<bool>> closes_catalogs = std::make_shared<std::atomic<bool>>();

  bool is_closed(std::string_view database) const {
    return *closes_catalogs &&
           (has_schemas ? is_catalog_schema(database) : is_catalog_database(database));
  }
  bool is_restricted() const { return !databases.empty(); }
  bool permits(std::string_view database) const {
    if (is_closed(database) || (has_schemas && database == kStateSchema)) return false;
    return !is_restricted() || contains(databases, database) ||
           (!scratch.empty() && database == scratch);
  }
  // `preferred` if it may be read, else the first that may.
  std::string or_first(const std::string& preferred) const {
    return !is_restricted() || permits(preferred) ? preferred : databases.front();
  }
  // Throws NOT_ALLOWED, in the same words whether or not the database exists.
  void check(std::string_view database) const {
    if (permits(database)) return;
    if (is_closed(database)) throw closed_catalog();
    throw Error(ErrorCode::kNotAllowed,
                "The database " + abbreviate(database) + " is not permitted.",
                is_restricted() ? "Permitted: " + join(databases, ", ") + "."
                                : "list_databases shows those that are.");
  }
};

}  // namespace assay::sql
